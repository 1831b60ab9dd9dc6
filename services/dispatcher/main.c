/* The dispatcher: sends routed work to providers, and receipts and inbound messages to webhooks. */
#include "base/clock.h"
#include "dispatcher/roster.h"
#include "webhooks/webhooks.h"

struct dispatcher {
    struct service *service;
    struct rpc_client *store;
    struct roster roster;
    struct webhooks *webhooks;
    int64_t stop_by; /* monotonic */
};

/* For the keys that sign callbacks. The file's warnings are the ingress's to log. */
static struct credentials *load_credentials(const struct config *config, struct error *error)
{
    struct problems problems = {0};
    struct credentials *credentials = credentials_load(config->paths.credentials, &problems);
    bool loaded = problems_check(&problems, error);
    problems_free(&problems);
    return loaded ? credentials : NULL;
}

static bool start(void *state, struct service *service, struct error *error)
{
    struct dispatcher *dispatcher = state;
    const struct rpc_settings *rpc = &service->config->settings.rpc;
    struct rpc_endpoint endpoint = {.url = rpc->url, .token = rpc->token, .authority = rpc->tls.ca};
    dispatcher->service = service;
    dispatcher->store = rpc_client_open(service->loop, &endpoint, error);
    if (dispatcher->store == NULL)
        return false;
    struct credentials *credentials = load_credentials(service->config, error);
    if (credentials == NULL)
        return false;
    roster_start(&dispatcher->roster, service, dispatcher->store);
    dispatcher->webhooks =
        webhooks_create(dispatcher->store, service->holder, service->config, credentials);
    return true;
}

static bool reload(void *state, const struct config *next, struct error *error)
{
    struct dispatcher *dispatcher = state;
    struct credentials *credentials = load_credentials(next, error);
    if (credentials == NULL)
        return false;
    roster_apply(&dispatcher->roster, next);
    webhooks_reload(dispatcher->webhooks, next, credentials);
    return true;
}

static void on_webhooks_stopped(void *service)
{
    service_stopped(service);
}

static void on_providers_stopped(struct roster *roster)
{
    struct dispatcher *dispatcher = CONTAINER_OF(roster, struct dispatcher, roster);
    int64_t grace = MAX(dispatcher->stop_by - clock_monotonic(), 0);
    webhooks_stop(dispatcher->webhooks, grace, on_webhooks_stopped, dispatcher->service);
}

static void stop(void *state)
{
    struct dispatcher *dispatcher = state;
    dispatcher->stop_by =
        clock_monotonic() + dispatcher->service->config->settings.shutdown_timeout;
    roster_stop(&dispatcher->roster, on_providers_stopped);
}

static void release(void *state)
{
    struct dispatcher *dispatcher = state;
    roster_free(&dispatcher->roster);
    webhooks_destroy(dispatcher->webhooks);
    rpc_client_close(dispatcher->store);
}

/* A provider that is down is not ours to mend, so it shows in the metrics and not here. */
static void readiness(void *state, struct health *health)
{
    const struct dispatcher *dispatcher = state;
    const char *obstacle = rpc_client_obstacle(dispatcher->store);
    health_add_check(health, "sendium-stage-store", obstacle == NULL, obstacle);
}

static void metrics(void *state, struct buffer *out)
{
    struct dispatcher *dispatcher = state;
    roster_write_metrics(&dispatcher->roster, out);
    webhooks_metrics(dispatcher->webhooks, out);
}

int main(int argc, char **argv)
{
    static const struct service_definition definition = {
        .name = "dispatcher",
        .summary = "Sends messages to SMPP providers, and calls webhooks.",
        .state_size = sizeof(struct dispatcher),
        .validate = roster_validate,
        .start = start,
        .reload = reload,
        .stop = stop,
        .release = release,
        .readiness = readiness,
        .metrics = metrics,
    };
    return service_main(&definition, argc, argv);
}
