#include "ingress/smpp/server.h"

#include "base/collections.h"
#include "base/log.h"
#include "ingress/smpp/bind.h"
#include "ingress/smpp/gate.h"
#include "ingress/smpp/metrics.h"

/* How long a stop waits for a store that does not take the last settlements. */
enum {
    SETTLE_TIMEOUT = 3000
};

struct smpp_server {
    struct smpp_bind_context shared;
    struct smpp_instance *instances;
    struct smpp_port *ports;

    void (*stopped)(void *context); /* set while stopping */
    void *stopped_context;
    uv_timer_t stop_timer;
};

/* One instance of the next configuration. A port that is new has no `instance` yet. */
struct plan {
    struct smpp_policy policy;
    struct smpp_port *ports[LISTENER_KIND_COUNT];
};

struct plans {
    struct plan *items;
    size_t count;
};

static void free_instance(struct smpp_instance *instance)
{
    smpp_policy_free(&instance->policy);
    free(instance);
}

static void free_port(struct smpp_port *port)
{
    smpp_listener_close(port->listener);
    free(port);
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void smpp_server_destroy(struct smpp_server *server)
{
    if (server == NULL)
        return;
    struct smpp_instance *instance, *following;
    DL_FOREACH_SAFE(server->instances, instance, following) {
        while (instance->binds != NULL)
            smpp_bind_drop(instance->binds);
        free_instance(instance);
    }
    struct smpp_port *port, *next_port;
    DL_FOREACH_SAFE(server->ports, port, next_port)
        free_port(port);
    smpp_outboxes_free(&server->shared.outboxes);
    arena_free(&server->shared.scratch);
    uv_close((uv_handle_t *)&server->stop_timer, on_timer_closed);
}

static void close_port(struct smpp_server *server, struct smpp_port *port)
{
    struct smpp_bind *bind;
    DL_FOREACH(port->instance->binds, bind) {
        if (bind->port == port) {
            bind->port = NULL;
            smpp_bind_end(bind);
        }
    }
    ENSURE(server->ports != NULL);
    DL_DELETE(server->ports, port);
    free_port(port);
}

static void on_stopped(uv_timer_t *timer)
{
    struct smpp_server *server = timer->data;
    void (*stopped)(void *) = server->stopped;
    server->stopped = NULL;
    stopped(server->stopped_context);
}

/* A bind or an outbox has gone: frees what was waiting for that, and goes on with a stop. */
static void tidy(void *context)
{
    struct smpp_server *server = context;
    struct smpp_instance *instance, *following;
    DL_FOREACH_SAFE(server->instances, instance, following) {
        if (instance->retired && instance->binds == NULL) {
            ENSURE(server->instances != NULL);
            DL_DELETE(server->instances, instance);
            free_instance(instance);
        }
    }
    if (server->stopped != NULL && server->instances == NULL)
        uv_timer_start(&server->stop_timer, on_stopped,
                       server->shared.outboxes.list ? SETTLE_TIMEOUT : 0, 0);
}

struct smpp_server *smpp_server_create(const struct smpp_server_options *options)
{
    struct smpp_server *server = NEW(struct smpp_server);
    server->shared = (struct smpp_bind_context){
        .loop = options->loop,
        .store = options->store,
        .admission = options->admission,
        .logins = options->logins,
        .authenticator = options->authenticator,
        .outboxes = {options->store, options->holder, .ended = tidy, .context = server},
        .ended = tidy,
        .context = server,
    };
    uv_timer_init(options->loop, &server->stop_timer);
    server->stop_timer.data = server;
    return server;
}

static bool is_planned(struct plans plans, const struct smpp_port *port)
{
    EACH(plan, plans) {
        for (size_t kind = 0; kind < LISTENER_KIND_COUNT; kind++) {
            if (plan->ports[kind] == port)
                return true;
        }
    }
    return false;
}

static struct smpp_port *find_port(struct smpp_server *server, struct plans taken,
                                   const struct listener_settings *wanted)
{
    struct smpp_port *port;
    DL_FOREACH(server->ports, port) {
        const struct listener_settings *has =
            &port->instance->policy.settings.listeners[port->kind];
        if (has->port == wanted->port && strcmp(has->host, wanted->host) == 0 &&
            !is_planned(taken, port))
            break;
    }
    return port;
}

static struct smpp_port *open_port(struct smpp_server *server,
                                   const struct listener_settings *wanted, struct error *error)
{
    struct smpp_port *port = NEW(struct smpp_port);
    port->shared = &server->shared;
    port->listener =
        smpp_listen(server->shared.loop, wanted->host, wanted->port, smpp_gate_offer, port, error);
    if (port->listener != NULL)
        return port;
    free(port);
    return NULL;
}

/* Does all that can fail, and nothing that a client would notice. */
static bool add_plan(struct smpp_server *server, const struct instance *wanted, struct plans *plans,
                     struct error *error)
{
    struct plan *plan = &plans->items[plans->count];
    if (!smpp_policy_init(&plan->policy, wanted, error))
        return false;
    plans->count++;
    for (size_t kind = 0; kind < LISTENER_KIND_COUNT; kind++) {
        const struct listener_settings *listener = &wanted->server.listeners[kind];
        if (!listener->enabled)
            continue;
        struct smpp_port *open = find_port(server, *plans, listener);
        plan->ports[kind] = open ? open : open_port(server, listener, error);
        if (plan->ports[kind] == NULL)
            return false;
    }
    return true;
}

static void discard(struct plans plans)
{
    EACH(plan, plans) {
        smpp_policy_free(&plan->policy);
        for (size_t kind = 0; kind < LISTENER_KIND_COUNT; kind++) {
            if (plan->ports[kind] != NULL && plan->ports[kind]->instance == NULL)
                free_port(plan->ports[kind]);
        }
    }
}

/* An instance that keeps its name keeps its counters. */
static struct smpp_instance *obtain_instance(struct smpp_server *server, const char *name)
{
    struct smpp_instance *instance;
    DL_FOREACH(server->instances, instance) {
        if (strcmp(instance->policy.name, name) == 0)
            return instance;
    }
    instance = NEW(struct smpp_instance);
    DL_APPEND(server->instances, instance);
    return instance;
}

/* The port's binds go with it. */
static void hand_over(struct smpp_port *port, struct smpp_instance *heir)
{
    struct smpp_bind *bind, *following;
    DL_FOREACH_SAFE(port->instance->binds, bind, following) {
        if (bind->port == port) {
            ENSURE(port->instance->binds != NULL);
            DL_DELETE(port->instance->binds, bind);
            DL_APPEND(heir->binds, bind);
            bind->client.instance = heir;
        }
    }
}

static void install(struct smpp_server *server, const struct plan *plan)
{
    static const char *const manners[LISTENER_KIND_COUNT] = {
        [LISTENER_PLAIN] = "", [LISTENER_TLS] = " with TLS", [LISTENER_PROXY] = " for a proxy"};
    struct smpp_instance *instance = obtain_instance(server, plan->policy.name);
    smpp_policy_free(&instance->policy);
    instance->policy = plan->policy;
    instance->retired = false;
    for (enum listener_kind kind = 0; kind < LISTENER_KIND_COUNT; kind++) {
        struct smpp_port *port = plan->ports[kind];
        if (port == NULL)
            continue;
        if (port->instance == NULL) {
            DL_APPEND(server->ports, port);
            log_info("SMPP server %s listens on %s port %u%s", plan->policy.name,
                     plan->policy.settings.listeners[kind].host, smpp_listener_port(port->listener),
                     manners[kind]);
        } else if (port->instance != instance) {
            hand_over(port, instance);
        }
        port->instance = instance;
        port->kind = kind;
    }
}

static void carry_out(struct smpp_server *server, struct plans plans)
{
    struct smpp_port *port, *following;
    DL_FOREACH_SAFE(server->ports, port, following) {
        if (!is_planned(plans, port))
            close_port(server, port);
    }
    struct smpp_instance *instance;
    DL_FOREACH(server->instances, instance)
        instance->retired = true;
    EACH(plan, plans)
        install(server, plan);
    DL_FOREACH(server->instances, instance) {
        struct smpp_bind *bind;
        DL_FOREACH(instance->binds, bind)
            smpp_bind_refresh(bind);
        smpp_gate_revoke_excess(instance);
    }
    tidy(server);
}

void smpp_server_stop(struct smpp_server *server, void (*stopped)(void *context), void *context)
{
    server->stopped = stopped;
    server->stopped_context = context;
    carry_out(server, (struct plans){0});
}

bool smpp_server_configure(struct smpp_server *server, const struct config *config,
                           const struct credentials *credentials, struct error *error)
{
    struct plans plans = {memory_allocate(config->instances.count + 1, sizeof(struct plan)), 0};
    bool planned = true;
    EACH(wanted, config->instances) {
        if (wanted->type != INSTANCE_SMPP_SERVER || !wanted->enabled)
            continue;
        planned = add_plan(server, wanted, &plans, error);
        if (!planned) {
            error_prefix(error, "SMPP server %s", wanted->name);
            break;
        }
    }
    if (planned) {
        server->shared.credentials = credentials;
        carry_out(server, plans);
    } else {
        discard(plans);
    }
    free(plans.items);
    return planned;
}

void smpp_server_write_metrics(const struct smpp_server *server, struct buffer *out)
{
    smpp_metrics_write(server->instances, out);
}
