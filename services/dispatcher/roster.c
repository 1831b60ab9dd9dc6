#include "dispatcher/roster.h"

#include "base/collections.h"
#include "routing/routing.h"
#include "smpp-transport/smpp_transport.h"

struct roster_entry {
    struct roster_entry *prev, *next;
    struct provider *provider;
    bool stopping;
};

/* NULL for an instance that is no provider. */
static const struct transport_type *transport_of(const struct instance *instance)
{
    return instance->type == INSTANCE_SMPP_CLIENT ? &smpp_transport : NULL;
}

static bool is_served(const struct config *config, const struct instance *instance)
{
    struct string_list chosen = config->settings.dispatcher_providers;
    return instance != NULL && transport_of(instance) != NULL && instance->enabled &&
           (chosen.count == 0 || string_list_contains(chosen, bytes_of(instance->name)));
}

/* The router gives the warnings. */
static struct routing *load_filters(const struct config *config, struct error *error)
{
    struct problems problems = {0};
    struct routing *filters = routing_of_filters(config->instances, &problems);
    ENSURE(problems_check(&problems, error) == (filters != NULL));
    problems_free(&problems);
    return filters;
}

static void use_filters(struct roster *roster, const struct config *validated)
{
    struct error error;
    routing_free(roster->host.filters);
    roster->host.filters = load_filters(validated, &error);
    ENSURE(roster->host.filters != NULL);
}

bool roster_validate(const struct config *config, struct error *error)
{
    struct routing *filters = load_filters(config, error);
    if (filters == NULL)
        return false;
    routing_free(filters);
    EACH(instance, config->instances) {
        if (is_served(config, instance) &&
            !transport_of(instance)->validate(&instance->provider, error)) {
            error_prefix(error, "provider %s", instance->name);
            return false;
        }
    }
    return true;
}

static const char *name_of(const struct roster_entry *entry)
{
    return provider_statistics(entry->provider)->provider;
}

static struct roster_entry *find(const struct roster *roster, const char *name)
{
    struct roster_entry *entry = roster->entries;
    while (entry != NULL && strcmp(name_of(entry), name) != 0)
        entry = entry->next;
    return entry;
}

static void start_missing(struct roster *roster, const struct config *config)
{
    EACH(instance, config->instances) {
        if (!is_served(config, instance) || find(roster, instance->name) != NULL)
            continue;
        struct roster_entry *entry = NEW(struct roster_entry);
        entry->provider = provider_start(&roster->host, instance, transport_of(instance));
        DL_APPEND(roster->entries, entry);
    }
}

/* The other half of the time is for unbinding and reporting. */
static void stop_entry(const struct roster *roster, struct roster_entry *entry)
{
    entry->stopping = true;
    provider_stop(entry->provider, roster->service->config->settings.shutdown_timeout / 2);
}

static void remove_entry(struct roster *roster, struct roster_entry *entry)
{
    DL_DELETE(roster->entries, entry);
    provider_free(entry->provider);
    free(entry);
}

static void on_provider_stopped(struct provider_host *host, struct provider *provider)
{
    struct roster *roster = CONTAINER_OF(host, struct roster, host);
    remove_entry(roster, find(roster, provider_statistics(provider)->provider));
    if (roster->stopped == NULL)
        start_missing(roster, roster->service->config); /* it may have been enabled again */
    else if (roster->entries == NULL)
        roster->stopped(roster);
}

void roster_start(struct roster *roster, const struct service *service, struct rpc_client *client)
{
    roster->service = service;
    roster->host.client = client;
    roster->host.holder = service->holder;
    roster->host.stopped = on_provider_stopped;
    use_filters(roster, service->config);
    start_missing(roster, service->config);
}

void roster_apply(struct roster *roster, const struct config *config)
{
    if (roster->stopped != NULL)
        return;
    use_filters(roster, config);
    struct roster_entry *entry;
    DL_FOREACH(roster->entries, entry) {
        const struct instance *instance =
            instance_find(config->instances, bytes_of(name_of(entry)));
        if (entry->stopping || !is_served(config, instance))
            stop_entry(roster, entry);
        else
            provider_reconfigure(entry->provider, instance);
    }
    start_missing(roster, config);
}

void roster_stop(struct roster *roster, void (*stopped)(struct roster *roster))
{
    roster->stopped = stopped;
    struct roster_entry *entry;
    DL_FOREACH(roster->entries, entry)
        stop_entry(roster, entry);
    if (roster->entries == NULL)
        stopped(roster);
}

void roster_free(struct roster *roster)
{
    while (roster->entries != NULL)
        remove_entry(roster, roster->entries);
    routing_free(roster->host.filters);
}

void roster_write_metrics(struct roster *roster, struct buffer *out)
{
    struct statistics *list = NULL;
    struct roster_entry *entry;
    DL_FOREACH(roster->entries, entry) {
        struct statistics *statistics = provider_statistics(entry->provider);
        LL_APPEND(list, statistics);
    }
    statistics_write(list, out);
}
