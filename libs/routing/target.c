#include "routing/target.h"

struct target *target_find(struct target *targets, struct bytes name)
{
    struct target *target = NULL;
    if (name.size > 0)
        HASH_FIND(hh, targets, name.data, (unsigned)name.size, target);
    return target;
}

struct target *target_add(struct routing *routing, enum target_kind kind, const char *name)
{
    struct target *target = ARENA_NEW(&routing->arena, struct target, 1);
    struct target **targets = kind == TARGET_TABLE ? &routing->tables : &routing->instances;
    target->name = name;
    target->kind = kind;
    HASH_ADD_KEYPTR(hh, *targets, name, (unsigned)strlen(name), target);
    return target;
}

struct target *target_find_instance(const struct routing *routing, struct instance_list instances,
                                    struct bytes name)
{
    const struct instance *instance = instance_find(instances, name);
    return instance ? target_find(routing->instances, bytes_of(instance->name)) : NULL;
}

bool target_is_filter(const struct target *target)
{
    return target != NULL && (target->kind == TARGET_REWRITE || target->kind == TARGET_REJECT);
}

bool target_is_working_filter(const struct target *target)
{
    return target_is_filter(target) && target_obstacle(target) == NULL;
}

bool target_check_decided(const struct target *target, struct error *error)
{
    return !target->undecided || target->kind == TARGET_SERVER ||
           FAIL(error, ERROR_INVALID,
                "%s is neither on nor off; set outSms.instance.%s.enable to true, or to false to "
                "skip it",
                target->name, target->name);
}

const char *target_obstacle(const struct target *target)
{
    if (target == NULL)
        return "no instance has that name";
    if (target->kind == TARGET_SERVER)
        return "receipts return to SMPP clients without a rule";
    if (!target->enabled)
        return "the instance is not enabled";
    if (target->suspended)
        return "the instance is suspended";
    if (target->kind == TARGET_PROVIDER && !target->provider.bound && target->skip_after >= 0 &&
        target->provider.down_for >= target->skip_after)
        return "the provider has been down for suspension.stopMessages.ms";
    return NULL;
}

void routing_observe(struct routing *routing,
                     struct provider_state (*state_of)(void *context, const char *provider),
                     void *context)
{
    for (struct target *target = routing->instances; target; target = target->hh.next)
        if (target->kind == TARGET_PROVIDER)
            target->provider = state_of(context, target->name);
}
