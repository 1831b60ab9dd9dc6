#include "routing/instances.h"

#include "routing/attribute.h"
#include "routing/pool.h"
#include "routing/reject.h"
#include "routing/rewrite.h"

static void add_instance(struct routing *routing, const struct instance *instance,
                         struct problems *problems)
{
    const char *name = arena_string(&routing->arena, bytes_of(instance->name));
    struct target *target = target_add(routing, TARGET_SERVER, name);
    target->enabled = instance->enabled;
    target->undecided = instance->undecided;
    target->suspended = instance->suspended;

    switch (instance->type) {
    case INSTANCE_SMPP_SERVER:
        break;
    case INSTANCE_SMPP_CLIENT:
        target->kind = TARGET_PROVIDER;
        target->provider.bound = true;
        target->skip_after = instance->provider.skip_after;
        struct error error;
        if (instance->enabled && !attribute_check_provider(&instance->provider, &error))
            problems_error(problems, instance->place, "provider %s: %s", instance->name,
                           error.text);
        break;
    case INSTANCE_POOL:
        target->kind = TARGET_POOL;
        break;
    case INSTANCE_REWRITE:
        target->kind = TARGET_REWRITE;
        if (instance->enabled)
            rewrite_init(&target->rewrite, instance, routing, problems);
        break;
    case INSTANCE_REJECT:
    case INSTANCE_UNKNOWN: /* it may stand wherever a filter may, and is skipped */
        target->kind = TARGET_REJECT;
        if (instance->enabled)
            reject_init(&target->reject, instance, routing, problems);
        break;
    }
}

static bool attach_filter(struct routing *routing, struct target *target,
                          struct instance_list instances, const char *name, struct error *error)
{
    struct target *filter = target_find_instance(routing, instances, bytes_of(name));
    if (!target_is_filter(filter))
        return FAIL(error, ERROR_INVALID, "no rewrite or reject instance has that name");
    filter->named = true;
    *ARRAY_ADD(&routing->arena, target->filters) = filter;
    return target_check_decided(filter, error);
}

static void attach_filters(struct routing *routing, const struct instance *instance,
                           struct instance_list instances, struct problems *problems)
{
    struct target *target = target_find(routing->instances, bytes_of(instance->name));
    EACH(name, instance->filters) {
        struct error error;
        if (!attach_filter(routing, target, instances, *name, &error))
            (instance->enabled ? problems_error : problems_warning)(
                problems, instance->place, "%s has the filter %s, but %s", instance->name, *name,
                error.text);
    }
}

void targets_add_instances(struct routing *routing, struct instance_list instances,
                           struct problems *problems)
{
    EACH(instance, instances)
        add_instance(routing, instance, problems);
    EACH(instance, instances) {
        if (instance->type == INSTANCE_POOL && instance->enabled)
            pool_init(routing, instance, instances, problems);
        attach_filters(routing, instance, instances, problems);
    }
    routing->destinations = ARENA_NEW(&routing->arena, struct destination, instances.count + 1);
}
