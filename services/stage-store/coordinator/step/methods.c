#include "coordinator/step/methods.h"

#include "queries/queries.h"
#include "queries/waiting.h"
#include "transitions/transitions.h"

static void read_messages(struct stages *stages, struct call *call)
{
    const struct rpc_read_messages_request *request = call->request;
    struct message_ids ids = lookup_load(stages, request->messages.items, request->messages.count);
    /* A message that turns out to be damaged is shown as failed. */
    quarantine_damaged(stages);
    lookup_read(stages, call, ids);
}

/*
 * `begin` runs once, when a call arrives. A long poll's `poll` then runs in every step, after all
 * that arrived has been applied, until it returns true or the call's wait is over.
 */
static const struct {
    void (*begin)(struct stages *stages, struct call *call);
    bool (*poll)(struct stages *stages, struct call *call);
} methods[RPC_METHOD_COUNT] = {
    [RPC_METHOD_ADMIT] = {admit_messages, NULL},
    [RPC_METHOD_ATTACH] = {attach_session, NULL},
    [RPC_METHOD_RENEW] = {attach_renew, attach_poll_renewal},
    [RPC_METHOD_DETACH] = {detach_session, NULL},
    [RPC_METHOD_RECORD_DESTINATIONS] = {route_record, route_poll},
    [RPC_METHOD_CLAIM_WORK] = {dispatch_claim, dispatch_poll},
    [RPC_METHOD_COMPLETE] = {complete_work, NULL},
    [RPC_METHOD_RELEASE] = {release_work, NULL},
    [RPC_METHOD_REPORT_DELIVERIES] = {receive_deliveries, NULL},
    [RPC_METHOD_CLAIM_OUTBOX] = {notify_claim, notify_poll},
    [RPC_METHOD_SETTLE_OUTBOX] = {notify_settle, NULL},
    [RPC_METHOD_REPLAY_OUTBOX] = {notify_replay, NULL},
    [RPC_METHOD_DESCRIBE] = {describe_all, NULL},
    [RPC_METHOD_READ_MESSAGES] = {read_messages, NULL},
    [RPC_METHOD_LIST_FINISHED] = {finished_list, NULL},
    [RPC_METHOD_CANCEL] = {cancel_messages, NULL},
    [RPC_METHOD_DRAIN] = {pause_admission, NULL},
    [RPC_METHOD_PAUSE_PROVIDERS] = {pause_providers, NULL},
    [RPC_METHOD_LIST_QUEUE] = {waiting_list, NULL},
    [RPC_METHOD_PURGE_QUEUE] = {purge_queue, NULL},
    [RPC_METHOD_REROUTE_QUEUE] = {reroute_queue, NULL},
    [RPC_METHOD_COUNT_SCHEDULED] = {walk_count_scheduled, NULL},
};

void methods_begin(struct stages *stages, struct call *calls, struct call **polls,
                   struct call **answered)
{
    struct call *call, *next;
    DL_FOREACH_SAFE(calls, call, next) {
        if (methods[call->method].begin == NULL)
            error_set(&call->failure, ERROR_UNSUPPORTED, "the coordinator has no such method");
        else
            methods[call->method].begin(stages, call);

        if (methods[call->method].poll != NULL && call->failure.kind == ERROR_NONE)
            DL_APPEND(*polls, call);
        else
            DL_APPEND(*answered, call);
    }
}

void methods_poll(struct stages *stages, struct call **polls, struct call **answered)
{
    struct call *call, *next;
    DL_FOREACH_SAFE(*polls, call, next) {
        if (methods[call->method].poll(stages, call) ||
            call->wait_until <= stages->step->monotonic) {
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist. */
            DL_DELETE(*polls, call);
            DL_APPEND(*answered, call);
        }
    }
}
