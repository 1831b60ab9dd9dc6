#include "ingress/admission/store_watch.h"

#include "base/clock.h"
#include "base/log.h"

enum {
    POLL_WAIT = 10 * SECOND,
    PATIENCE = 3 * SECOND, /* beyond the wait */
    RETRY_PAUSE = 100,
};

struct store_watch {
    uv_timer_t retry;
    struct rpc_client *store;
    struct rpc_pending *call;
    bool reachable;
    bool complained;
    struct arena arena; /* holds the strings of `state`, each with a NUL after it */
    struct rpc_watch_response state;
};

static void on_reply(void *context, const struct rpc_reply *reply);

static void ask(struct store_watch *watch)
{
    /* A store that has restarted counts its versions afresh, so it is not asked to wait. */
    struct rpc_watch_request request = {.version = watch->state.version,
                                        .wait = watch->reachable ? POLL_WAIT : 0};
    watch->call = rpc_client_call(watch->store, RPC_METHOD_WATCH, &request, request.wait + PATIENCE,
                                  on_reply, watch);
}

static void on_retry(uv_timer_t *retry)
{
    ask(retry->data);
}

static void remember(struct store_watch *watch, const struct rpc_watch_response *response)
{
    struct rpc_watch_response *state = &watch->state;
    *state = *response;
    arena_reset(&watch->arena);
    struct bytes *strings[] = {
        &state->pending,  &state->router_queue,       &state->routed_work,
        &state->receipts, &state->sms_storage.reason, &state->dlr_storage.reason};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = arena_copy(&watch->arena, strings[i]->data ? *strings[i] : BYTES(""));
}

static void on_reply(void *context, const struct rpc_reply *reply)
{
    struct store_watch *watch = context;
    watch->call = NULL;
    if (reply->error != NULL) {
        if (!watch->complained)
            log_warning("not ready until the stage-store answers: %s", reply->error->text);
        watch->complained = true;
        watch->reachable = false;
        uv_timer_start(&watch->retry, on_retry, RETRY_PAUSE, 0);
        return;
    }
    if (watch->complained)
        log_info("the stage-store answers");
    watch->complained = false;
    watch->reachable = true;
    remember(watch, reply->response);
    ask(watch);
}

struct store_watch *store_watch_create(struct rpc_client *store, const struct profile *configured)
{
    struct store_watch *watch = NEW(struct store_watch);
    watch->store = store;
    uv_timer_init(rpc_client_loop(store), &watch->retry);
    watch->retry.data = watch;
    remember(watch, &(struct rpc_watch_response){
                        .pending = bytes_of(backend_kind_name(configured->pending)),
                        .router_queue = bytes_of(backend_kind_name(configured->router_queue)),
                        .routed_work = bytes_of(backend_kind_name(configured->routed_work)),
                        .receipts = bytes_of(backend_kind_name(configured->receipts)),
                    });
    ask(watch);
    return watch;
}

static void on_closed(uv_handle_t *retry)
{
    free(retry->data);
}

void store_watch_destroy(struct store_watch *watch)
{
    if (watch == NULL)
        return;
    rpc_client_cancel(watch->call);
    arena_free(&watch->arena);
    uv_close((uv_handle_t *)&watch->retry, on_closed);
}

static const char *string_of(struct bytes terminated)
{
    return (const char *)terminated.data;
}

static void add_check(const struct store_watch *watch, const char *name,
                      const struct rpc_check *check, struct health *health)
{
    const char *reason =
        watch->reachable ? string_of(check->reason) : rpc_client_obstacle(watch->store);
    health_add_check(health, name, watch->reachable && check->up,
                     reason != NULL ? reason : "the stage-store does not answer");
}

void store_watch_add_checks(const struct store_watch *watch, struct health *health)
{
    const struct rpc_watch_response *state = &watch->state;
    add_check(watch, "sendium-sms-storage", &state->sms_storage, health);
    health_add_fact(health, "pending", string_of(state->pending));
    health_add_fact(health, "router-queue", string_of(state->router_queue));
    health_add_fact(health, "routed-work", string_of(state->routed_work));
    add_check(watch, "sendium-dlr-storage", &state->dlr_storage, health);
    health_add_fact(health, "backend", string_of(state->receipts));
}

void store_watch_add_contact(const struct store_watch *watch, struct health *health)
{
    add_check(watch, "sendium-stage-store", &(struct rpc_check){.up = true}, health);
}

bool store_watch_any_provider_bound(const struct store_watch *watch)
{
    return watch->reachable && watch->state.any_provider_bound;
}
