#include "webhooks/providers.h"

struct webhook_provider webhook_providers_find(const struct webhook_providers *providers,
                                               struct bytes name)
{
    EACH(provider, providers->list) {
        if (bytes_equal(provider->name, name))
            return *provider;
    }
    return (struct webhook_provider){.name = name, .url = BYTES("")};
}

static bool has_other_urls(const struct webhook_providers *these,
                           const struct webhook_providers *than)
{
    EACH(provider, these->list) {
        if (!bytes_equal(provider->url, webhook_providers_find(than, provider->name).url))
            return true;
    }
    return false;
}

bool webhook_providers_load(struct webhook_providers *providers, struct instance_list instances)
{
    struct webhook_providers next = {0};
    EACH(instance, instances) {
        if (instance->type != INSTANCE_SMPP_CLIENT)
            continue;
        const struct provider_settings *settings = &instance->provider;
        struct webhook_provider before =
            webhook_providers_find(providers, bytes_of(instance->name));
        struct webhook_provider provider = {
            .name = arena_copy(&next.arena, before.name),
            .system_id = arena_copy(&next.arena, bytes_of(settings->system_id)),
            .url = arena_copy(&next.arena, bytes_of(settings->forward_url)),
            .format = settings->forward_format,
        };
        provider.moved = before.moved || !bytes_equal(provider.url, before.url);
        *ARRAY_ADD(&next.arena, next.list) = provider;
    }
    bool changed = has_other_urls(&next, providers) || has_other_urls(providers, &next);
    webhook_providers_free(providers);
    *providers = next;
    return changed;
}

void webhook_providers_free(struct webhook_providers *providers)
{
    arena_free(&providers->arena);
}

void webhook_providers_ask(const struct webhook_providers *providers,
                           struct rpc_claim_outbox_request *request, struct arena *arena)
{
    EACH(provider, providers->list) {
        if (provider->url.size == 0)
            continue;
        *ARRAY_ADD(arena, request->providers) = provider->name;
        if (provider->moved)
            *ARRAY_ADD(arena, request->moved) = provider->name;
    }
}

void webhook_providers_heard(struct webhook_providers *providers)
{
    EACH(provider, providers->list)
        provider->moved = false;
}
