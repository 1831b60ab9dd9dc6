#include "ingress/admission/withdrawals.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"

enum {
    MOST_IN_A_CALL = 2048,
    /* The oldest are kept, since those were in the store's hands when its trouble began. */
    MOST_WAITING = 8 * MOST_IN_A_CALL,
    CALL_TIMEOUT = 10 * SECOND,
    RETRY_PAUSE = 100,
};

struct withdrawals {
    struct rpc_client *store;
    struct rpc_pending *call;
    size_t asked; /* of the first of `waiting`, by that call */
    uv_timer_t retry;
    size_t count;
    struct rpc_reference waiting[MOST_WAITING];
};

static void on_reply(void *context, const struct rpc_reply *reply);

static void ask(struct withdrawals *withdrawals)
{
    if (withdrawals->call != NULL || withdrawals->count == 0 ||
        uv_is_active((uv_handle_t *)&withdrawals->retry))
        return;
    withdrawals->asked = MIN(withdrawals->count, MOST_IN_A_CALL);
    struct rpc_cancel_request request = {.messages = {withdrawals->waiting, withdrawals->asked},
                                         .silent = true};
    withdrawals->call = rpc_client_call(withdrawals->store, RPC_METHOD_CANCEL, &request,
                                        CALL_TIMEOUT, on_reply, withdrawals);
}

static void on_retry(uv_timer_t *retry)
{
    ask(retry->data);
}

/* Removes those that have their answer, and returns how many must be asked about again. */
static size_t settle(struct withdrawals *withdrawals, const struct rpc_item_result *results)
{
    struct rpc_reference *waiting = withdrawals->waiting;
    size_t kept = 0, cancelled = 0, too_late = 0;
    for (size_t i = 0; i < withdrawals->asked; i++) {
        cancelled += results[i].result == RPC_RESULT_OK;
        too_late += results[i].result == RPC_RESULT_CONFLICT;
        if (results[i].result == RPC_RESULT_UNAVAILABLE)
            waiting[kept++] = waiting[i];
    }
    size_t unasked = withdrawals->count - withdrawals->asked;
    memmove(waiting + kept, waiting + withdrawals->asked, unasked * sizeof(*waiting));
    withdrawals->count = kept + unasked;

    if (cancelled + too_late > 0)
        log_warning("the stage-store committed messages that had been refused: %zu were cancelled, "
                    "and %zu may have been sent",
                    cancelled, too_late);
    return kept;
}

static void on_reply(void *context, const struct rpc_reply *reply)
{
    struct withdrawals *withdrawals = context;
    const struct rpc_cancel_response *response = reply->response;
    withdrawals->call = NULL;
    if (response != NULL && response->results.count == withdrawals->asked &&
        settle(withdrawals, response->results.items) == 0)
        ask(withdrawals);
    else
        uv_timer_start(&withdrawals->retry, on_retry, RETRY_PAUSE, 0);
}

void withdrawals_add(struct withdrawals *withdrawals, const struct message_id *ids, size_t count)
{
    for (size_t i = 0; i < count && withdrawals->count < MOST_WAITING; i++)
        withdrawals->waiting[withdrawals->count++].id = ids[i];
    ask(withdrawals);
}

struct withdrawals *withdrawals_create(struct rpc_client *store)
{
    struct withdrawals *withdrawals = NEW(struct withdrawals);
    withdrawals->store = store;
    uv_timer_init(rpc_client_loop(store), &withdrawals->retry);
    withdrawals->retry.data = withdrawals;
    return withdrawals;
}

static void on_closed(uv_handle_t *retry)
{
    free(retry->data);
}

void withdrawals_destroy(struct withdrawals *withdrawals)
{
    rpc_client_cancel(withdrawals->call);
    uv_close((uv_handle_t *)&withdrawals->retry, on_closed);
}
