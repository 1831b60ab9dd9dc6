#include "base/failure_point.h"
#include "coordinator/admission.h"
#include "coordinator/backlog.h"
#include "coordinator/completion.h"
#include "coordinator/dispatch.h"
#include "coordinator/finished.h"
#include "coordinator/inbound.h"
#include "coordinator/inspection.h"
#include "coordinator/lookup.h"
#include "coordinator/outbox_claims.h"
#include "coordinator/recovery.h"
#include "coordinator/routing.h"
#include "coordinator/state.h"
#include "coordinator/walk.h"

#define RETRY_INTERVAL (SECOND / 4)

/*
 * `begin` runs once, when a call arrives. A long poll's `poll` then runs in every step, after all
 * that arrived has been applied, until it returns true or the call's wait is over.
 */
static const struct {
    void (*begin)(struct coordinator *coordinator, struct call *call);
    bool (*poll)(struct coordinator *coordinator, struct call *call);
} methods[RPC_METHOD_COUNT] = {
    [RPC_METHOD_ADMIT] = {admission_admit, NULL},
    [RPC_METHOD_ATTACH] = {sessions_attach, NULL},
    [RPC_METHOD_RENEW] = {sessions_renew, sessions_poll_renewal},
    [RPC_METHOD_DETACH] = {sessions_detach, NULL},
    [RPC_METHOD_SELECT] = {routing_select, routing_poll_select},
    [RPC_METHOD_RECORD_DESTINATIONS] = {routing_record, routing_poll_record},
    [RPC_METHOD_CLAIM_WORK] = {dispatch_claim, dispatch_poll_claim},
    [RPC_METHOD_COMPLETE] = {completion_complete, NULL},
    [RPC_METHOD_RELEASE] = {dispatch_release, NULL},
    [RPC_METHOD_REPORT_DELIVERIES] = {inbound_report, NULL},
    [RPC_METHOD_CLAIM_OUTBOX] = {outbox_claim, outbox_poll_claim},
    [RPC_METHOD_SETTLE_OUTBOX] = {outbox_settle, NULL},
    [RPC_METHOD_REPLAY_OUTBOX] = {outbox_replay, NULL},
    [RPC_METHOD_DESCRIBE] = {inspection_describe, NULL},
    [RPC_METHOD_READ_MESSAGES] = {lookup_read, NULL},
    [RPC_METHOD_LIST_FINISHED] = {finished_list, NULL},
    [RPC_METHOD_CANCEL] = {lookup_cancel, NULL},
    [RPC_METHOD_DRAIN] = {inspection_drain, NULL},
    [RPC_METHOD_PAUSE_PROVIDERS] = {inspection_pause, NULL},
    [RPC_METHOD_LIST_QUEUE] = {backlog_list, NULL},
    [RPC_METHOD_PURGE_QUEUE] = {backlog_purge, NULL},
    [RPC_METHOD_REROUTE_QUEUE] = {backlog_reroute, NULL},
    [RPC_METHOD_COUNT_SCHEDULED] = {walk_count_scheduled, NULL},
};

struct coordinator *coordinator_create(const struct settings *settings,
                                       const struct backend_type *const types[STAGE_COUNT],
                                       uint64_t seed)
{
    struct coordinator *coordinator = NEW(struct coordinator);
    coordinator->settings = settings;
    coordinator->random.state = seed;
    memcpy(coordinator->storage.types, types, sizeof(coordinator->storage.types));
    error_set(&coordinator->outage, ERROR_UNAVAILABLE, "the store is recovering");
    recovery_init_epoch(coordinator);
    return coordinator;
}

void coordinator_set_gate(struct coordinator *coordinator, struct storage_gate gate)
{
    coordinator->storage.gate = gate;
}

/* Fails these calls and the waiting polls with the outage, and returns them all. */
static struct call *fail_all(struct coordinator *coordinator, struct call *calls)
{
    DL_CONCAT(calls, coordinator->polls);
    coordinator->polls = NULL;
    struct call *call;
    DL_FOREACH(calls, call)
        error_set(&call->failure, ERROR_UNAVAILABLE, "%s", coordinator->outage.text);
    return calls;
}

struct call *coordinator_destroy(struct coordinator *coordinator)
{
    error_set(&coordinator->outage, ERROR_UNAVAILABLE, "the store has stopped");
    struct call *held = fail_all(coordinator, NULL);
    recovery_free_epoch(coordinator);
    storage_close(&coordinator->storage);
    arena_free(&coordinator->arena);
    buffer_free(&coordinator->scratch);
    free(coordinator);
    return held;
}

static void begin_outage(struct coordinator *coordinator)
{
    const struct error *failure = &coordinator->storage.failure;
    if (strcmp(failure->text, coordinator->outage.text) != 0)
        log_error("storage failed (%s): %s", error_kind_name(failure->kind), failure->text);
    coordinator->outage = *failure;
    coordinator->fatal = failure->kind == ERROR_OWNERSHIP ||
                         (coordinator->epoch == 0 &&
                          (failure->kind == ERROR_INVALID || failure->kind == ERROR_UNSUPPORTED));
    coordinator->next_step =
        coordinator->monotonic + (failure->kind == ERROR_CORRUPT ? 10 * SECOND : RETRY_INTERVAL);
    recovery_free_epoch(coordinator);
    recovery_init_epoch(coordinator);
}

static void write_what_gathered(struct coordinator *coordinator)
{
    completion_quarantine(coordinator);
    statuses_write(coordinator);
    sweeps_evict(coordinator);
    store_clock_save(coordinator);
    tallies_write(coordinator);

    /*
     * If only the receipt store commits, recovery learns from this what to complete. Routed work in
     * memory is left behind like that by a commit that seemed to fail.
     */
    const struct storage *storage = &coordinator->storage;
    bool commit_together = storage_shares(storage, STAGE_RECEIPTS, STAGE_PENDING) &&
                           storage_shares(storage, STAGE_RECEIPTS, STAGE_ROUTED_WORK);
    struct message_ids ids = coordinator->step.handed_off;
    if (ids.count > 0 && !commit_together) {
        struct ledger_entry entry = {.name = BYTES(LEDGER_HANDOFFS),
                                     .data = bytes_at(ids.items, ids.count * sizeof(*ids.items))};
        ledger_write(coordinator, STAGE_RECEIPTS, &entry);
    }
}

/* Ends the transaction. If it fails, so does the epoch. */
static bool commit(struct coordinator *coordinator)
{
    const struct step *step = &coordinator->step;
    write_what_gathered(coordinator);
    if (step->admitted)
        FAILURE_POINT("before-admission-commit");
    bool committed = storage_commit(&coordinator->storage, step->handed_off.count > 0);
    if (committed && step->admitted)
        FAILURE_POINT("after-admission-commit");
    if (committed && step->selected)
        FAILURE_POINT("batch-selection");
    if (committed && step->copy_ended)
        FAILURE_POINT("copy-half-complete");

    coordinator->next_step = step->unfinished ? coordinator->monotonic : NEVER;
    records_end_step(coordinator);
    notes_end_step(coordinator);
    sources_end_step(&coordinator->sources);
    arena_reset(&coordinator->arena);
    coordinator->step = (struct step){0};
    if (committed) {
        coordinator->committed_counters = coordinator->counters;
    } else {
        coordinator->counters = coordinator->committed_counters;
        begin_outage(coordinator);
    }
    return committed;
}

static void recover(struct coordinator *coordinator)
{
    if (!storage_open(&coordinator->storage, coordinator->settings)) {
        begin_outage(coordinator);
        return;
    }
    storage_begin(&coordinator->storage);
    struct recovery_summary summary = recovery_run(coordinator);
    storage_pretend_failure(&coordinator->storage, STAGE_PENDING, "recovery");
    if (!commit(coordinator))
        return;
    if (coordinator->epoch++ == 0)
        coordinator->recovery = summary;
    coordinator->outage = (struct error){0};
    coordinator->next_step = coordinator->monotonic;
    recovery_log(coordinator, &summary);
}

static void begin_calls(struct coordinator *coordinator, struct call *calls, struct call **answered)
{
    struct call *call, *next;
    DL_FOREACH_SAFE(calls, call, next) {
        if (methods[call->method].begin == NULL)
            error_set(&call->failure, ERROR_UNSUPPORTED, "the coordinator has no such method");
        else
            methods[call->method].begin(coordinator, call);
        if (methods[call->method].poll != NULL && call->failure.kind == ERROR_NONE)
            DL_APPEND(coordinator->polls, call);
        else
            DL_APPEND(*answered, call);
    }
}

static void serve_polls(struct coordinator *coordinator, struct call **answered)
{
    struct call *call, *next;
    DL_FOREACH_SAFE(coordinator->polls, call, next) {
        if (methods[call->method].poll(coordinator, call) ||
            call->wait_until <= coordinator->monotonic) {
            DL_DELETE(coordinator->polls, call);
            DL_APPEND(*answered, call);
        }
    }
}

static void wake_for_turn(struct coordinator *coordinator, int64_t due)
{
    int64_t wait = (MAX(due, coordinator->turn) - coordinator->turn) / 1000;
    coordinator->next_step =
        MIN(coordinator->next_step, coordinator->monotonic + wait + (due > coordinator->turn));
}

static void wake_for_lane(struct coordinator *coordinator, const struct lane *lane)
{
    /* A lane that is due already waits for a taker, whose call will bring a step. */
    if (!lane_is_due(lane, coordinator->turn))
        wake_for_turn(coordinator, lane->next_due);
}

static void plan_next_step(struct coordinator *coordinator)
{
    coordinator->next_step = MIN(coordinator->next_step, coordinator->sweeps.next_at);
    for (const struct call *call = coordinator->polls; call != NULL; call = call->next)
        coordinator->next_step = MIN(coordinator->next_step, call->wait_until);
    wake_for_turn(coordinator, selection_next_due(coordinator));
    for (const struct link *link = coordinator->links.by_provider; link; link = link->hh.next) {
        for (const struct queue *queue = link->queues; queue != NULL; queue = queue->next) {
            for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
                wake_for_lane(coordinator, &queue->lanes[priority]);
        }
    }
    for (const struct outbox_endpoint *endpoint = coordinator->outbox.by_name; endpoint;
         endpoint = endpoint->hh.next)
        wake_for_lane(coordinator, &endpoint->lane);
}

static void set_time(struct coordinator *coordinator, const struct step_input *input)
{
    /* Steps come every sweep at least, so a longer gap is time in which nobody could renew. */
    int64_t gap = input->monotonic - coordinator->monotonic;
    if (gap > 2 * SWEEP_INTERVAL) {
        sessions_extend(coordinator, gap);
        coordinator->links.began += gap;
    }
    store_clock_advance(coordinator, input);
}

struct call *coordinator_step(struct coordinator *coordinator, const struct step_input *input)
{
    set_time(coordinator, input);
    coordinator->stopping = input->stopping;
    if (coordinator->outage.kind != ERROR_NONE) {
        /* These calls waited for a store that was down; their senders try again. */
        struct call *refused = fail_all(coordinator, input->calls);
        if (!coordinator->fatal && coordinator->monotonic >= coordinator->next_step)
            recover(coordinator);
        return refused;
    }

    struct call *answered = NULL;
    storage_begin(&coordinator->storage);
    begin_calls(coordinator, input->calls, &answered);
    EACH(peer, input->departed)
        sessions_end_peer(coordinator, *peer);
    sweeps_run(coordinator);
    selection_refill(coordinator);
    serve_polls(coordinator, &answered);
    if (!commit(coordinator))
        return fail_all(coordinator, answered);
    plan_next_step(coordinator);
    return answered;
}

int64_t coordinator_next_step(const struct coordinator *coordinator)
{
    return coordinator->fatal ? NEVER : coordinator->next_step;
}

void coordinator_report(const struct coordinator *coordinator, struct arena *arena,
                        struct coordinator_report *report)
{
    report->outage = coordinator->outage;
    report->failed_stage = coordinator->storage.failed_stage;
    report->full = coordinator->full;
    report->fatal = coordinator->fatal;
    report->claims = coordinator->router_queue.claimed + coordinator->claims.held +
                     outbox_count_claims(&coordinator->outbox);
    report->awaits_holders = false;
    for (const struct link *link = coordinator->links.by_provider; link; link = link->hh.next)
        report->awaits_holders |= link_is_reserved(coordinator, link);
    report->counters = coordinator->counters;
    report->recovery = coordinator->recovery;
    memcpy(report->meters, coordinator->storage.meters, sizeof(report->meters));
    report->description = (struct rpc_describe_response){0};
    if (coordinator->outage.kind == ERROR_NONE)
        inspection_describe_store(coordinator, arena, &report->description);
}
