#include "operator/names.h"

static bool store_knows(const struct rpc_describe_response *description, struct bytes provider)
{
    EACH(known, description->providers)
        if (bytes_equal(provider, known->name))
            return true;
    return false;
}

bool names_resolve_queue(struct bytes *name, struct instance_list instances)
{
    const struct instance *instance = instance_find(instances, *name);
    if (instance == NULL ||
        (instance->type != INSTANCE_SMPP_CLIENT && instance->type != INSTANCE_POOL))
        return false;
    *name = bytes_of(instance->name);
    return true;
}

bool names_check_former_queue(struct bytes name, const struct rpc_describe_response *description,
                              struct error *error)
{
    bool known = store_knows(description, name);
    EACH(queue, description->queues)
        known |= name.size > 0 && bytes_equal(name, queue->pool);
    return known || FAIL(error, ERROR_NOT_FOUND, "there is no provider or pool named %.*s",
                         BYTES_ARGUMENTS(name));
}

bool names_resolve_target(struct rpc_queue_request *request, struct instance_list instances,
                          struct error *error)
{
    struct bytes *to = &request->to;
    if (to->size == 0)
        return true;
    const struct instance *instance = instance_find(instances, *to);
    if (instance == NULL || instance->type != INSTANCE_SMPP_CLIENT)
        return FAIL(error, ERROR_NOT_FOUND, "there is no provider named %.*s",
                    BYTES_ARGUMENTS(*to));
    if (!instance->enabled)
        return FAIL(error, ERROR_CONFLICT, "provider %s is disabled", instance->name);
    *to = bytes_of(instance->name);
    return !bytes_equal(*to, request->name) ||
           FAIL(error, ERROR_INVALID, "--to must name another provider");
}

bool names_check_providers(const struct rpc_pause_providers_request *request,
                           struct instance_list instances,
                           const struct rpc_describe_response *description, struct error *error)
{
    EACH(name, request->providers) {
        bool known = store_knows(description, *name);
        EACH(instance, instances)
            known |= instance->type == INSTANCE_SMPP_CLIENT && bytes_is(*name, instance->name);
        if (!known)
            return FAIL(error, ERROR_NOT_FOUND, "there is no provider named %.*s",
                        BYTES_ARGUMENTS(*name));
    }
    return true;
}

bool names_check_resumed(const struct rpc_pause_providers_request *request,
                         struct instance_list instances, struct error *error)
{
    EACH(name, request->providers) {
        const struct instance *instance = instance_find(instances, *name);
        if (instance == NULL || !instance->enabled || instance->paused)
            return FAIL(
                error, ERROR_CONFLICT,
                "the pause is lifted, but %.*s will still send nothing, as smsg.properties %s",
                BYTES_ARGUMENTS(*name),
                instance && instance->enabled ? "pauses it too" : "does not enable it");
    }
    return true;
}
