#include "router/router.h"

#include "base/clock.h"
#include "base/log.h"
#include "router/selector.h"

struct router {
    struct service *service;
    struct rpc_client *client;
    struct routing *routing;
    struct selector selector;
};

static struct routing *load_routing(const struct config *config, struct error *error)
{
    struct problems problems = {0};
    struct routing *routing = routing_load(config->paths.routing, config->instances, &problems);
    if (problems_check(&problems, error)) {
        problems_log_warnings(&problems);
        log_info("routing by %s (rules: %zu)", config->paths.routing, routing_rule_count(routing));
    }
    problems_free(&problems);
    return routing;
}

static bool start(void *state, struct service *service, struct error *error)
{
    struct router *router = state;
    router->service = service;
    router->routing = load_routing(service->config, error);
    if (router->routing == NULL)
        return false;

    const struct rpc_settings *rpc = &service->config->settings.rpc;
    struct rpc_endpoint endpoint = rpc_endpoint_of(rpc);
    router->client = rpc_client_open(service->loop, &endpoint, error);
    if (router->client == NULL)
        return false;
    selector_start(&router->selector, router->client, service->holder, router->routing);
    return true;
}

static bool reload(void *state, const struct config *next, struct error *error)
{
    struct router *router = state;
    struct routing *routing = load_routing(next, error);
    if (routing == NULL)
        return false;
    selector_use(&router->selector, routing);
    routing_free(router->routing);
    router->routing = routing;
    return true;
}

static void on_stopped(void *service)
{
    service_stopped(service);
}

static void stop(void *state)
{
    struct router *router = state;
    selector_stop(&router->selector, on_stopped, router->service);
}

static void release(void *state)
{
    struct router *router = state;
    selector_free(&router->selector);
    rpc_client_close(router->client);
    routing_free(router->routing);
}

static void readiness(void *state, struct health *health)
{
    const struct router *router = state;
    const char *obstacle = rpc_client_obstacle(router->client);
    if (obstacle == NULL)
        obstacle = router->selector.obstacle;
    health_add_check(health, "sendium-stage-store", obstacle == NULL, obstacle);
}

static void metrics(void *state, struct buffer *out)
{
    const struct router *router = state;
    tally_write(&router->selector.tally, routing_rule_count(router->routing), out);
}

const struct service_definition router_service = {
    .name = "router",
    .summary = "Chooses the providers for each message, by routingTable.conf.",
    .state_size = sizeof(struct router),
    .stop_deadline = 5 * SECOND,
    .start = start,
    .reload = reload,
    .stop = stop,
    .release = release,
    .readiness = readiness,
    .metrics = metrics,
};
