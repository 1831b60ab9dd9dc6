/* One step: the calls that have arrived, the sweeps, selection, the long polls, and the commit. */
#include "coordinator/step/commit.h"
#include "coordinator/step/methods.h"
#include "coordinator/step/recovery.h"
#include "queries/queries.h"
#include "transitions/transitions.h"

struct coordinator *coordinator_create(const struct settings *settings,
                                       const struct backend_type *const types[STAGE_COUNT],
                                       uint64_t seed)
{
    struct coordinator *coordinator = NEW(struct coordinator);
    coordinator->step.settings = settings;
    coordinator->step.random.state = seed;
    memcpy(coordinator->step.storage.types, types, sizeof(coordinator->step.storage.types));
    error_set(&coordinator->outage, ERROR_UNAVAILABLE, "the store is recovering");
    stages_init(&coordinator->stages, &coordinator->step);
    return coordinator;
}

void coordinator_set_gate(struct coordinator *coordinator, struct storage_gate gate)
{
    coordinator->step.storage.gate = gate;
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
    stages_free(&coordinator->stages);
    storage_close(&coordinator->step.storage);
    arena_free(&coordinator->step.arena);
    buffer_free(&coordinator->step.scratch);
    free(coordinator);
    return held;
}

static void recover(struct coordinator *coordinator)
{
    if (!storage_open(&coordinator->step.storage, coordinator->step.settings)) {
        commit_begin_outage(coordinator);
        return;
    }
    storage_begin(&coordinator->step.storage);
    struct recovery_summary summary = recovery_run(&coordinator->stages, coordinator->epoch == 0);
    storage_pretend_failure(&coordinator->step.storage, STAGE_PENDING, "recovery");
    if (!commit_step(coordinator))
        return;
    if (coordinator->epoch++ == 0)
        coordinator->recovery = summary;
    coordinator->outage = (struct error){0};
    coordinator->next_step = coordinator->step.monotonic;
    recovery_log(&coordinator->stages, &summary);
}

static void wake_when_due(struct coordinator *coordinator, int64_t due)
{
    int64_t wait = (MAX(due, coordinator->step.now_us) - coordinator->step.now_us) / 1000;
    coordinator->next_step = MIN(coordinator->next_step, coordinator->step.monotonic + wait +
                                                             (due > coordinator->step.now_us));
}

static void wake_for_lane(struct coordinator *coordinator, const struct lane *lane)
{
    /* A lane that is due already waits for a taker, whose call will bring a step. */
    if (!lane_is_due(lane, coordinator->step.now_us))
        wake_when_due(coordinator, lane->next_due);
}

static void plan_next_step(struct coordinator *coordinator)
{
    coordinator->next_step = MIN(coordinator->next_step, coordinator->sweeps.next_at);
    for (const struct call *call = coordinator->polls; call != NULL; call = call->next)
        coordinator->next_step = MIN(coordinator->next_step, call->wait_until);
    wake_when_due(coordinator, select_next_due(&coordinator->stages));
    for (const struct provider *provider = coordinator->stages.routed_work.providers; provider;
         provider = provider->hh.next) {
        for (const struct queue *queue = provider->queues; queue != NULL; queue = queue->next) {
            for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
                wake_for_lane(coordinator, &queue->lanes[priority]);
        }
    }
    for (const struct outbox_endpoint *endpoint = coordinator->stages.receipts.outbox.by_name;
         endpoint; endpoint = endpoint->hh.next)
        wake_for_lane(coordinator, &endpoint->lane);
}

static void set_time(struct coordinator *coordinator, const struct step_input *input)
{
    /* Steps come every sweep at least, so a longer gap is time in which nobody could renew. */
    int64_t gap = input->monotonic - coordinator->step.monotonic;
    if (gap > 2 * SWEEP_INTERVAL) {
        sessions_extend(&coordinator->step, gap);
        coordinator->stages.routed_work.began += gap;
    }
    store_clock_advance(&coordinator->step, input);
}

struct call *coordinator_step(struct coordinator *coordinator, const struct step_input *input)
{
    set_time(coordinator, input);
    coordinator->step.stopping = input->stopping;
    if (coordinator->outage.kind != ERROR_NONE) {
        /* These calls waited for a store that was down; their senders try again. */
        struct call *refused = fail_all(coordinator, input->calls);
        if (!coordinator->fatal && coordinator->step.monotonic >= coordinator->next_step)
            recover(coordinator);
        return refused;
    }

    struct call *answered = NULL;
    storage_begin(&coordinator->step.storage);
    methods_begin(&coordinator->stages, input->calls, &coordinator->polls, &answered);
    EACH(peer, input->departed)
        detach_peer(&coordinator->stages, *peer);
    sweeps_run(&coordinator->stages, &coordinator->sweeps);
    select_refill(&coordinator->stages);
    methods_poll(&coordinator->stages, &coordinator->polls, &answered);
    if (!commit_step(coordinator))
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
    report->failed_stage = coordinator->step.storage.failed_stage;
    report->full = coordinator->stages.full;
    report->fatal = coordinator->fatal;
    report->claims = coordinator->stages.router_queue.claimed +
                     coordinator->stages.routed_work.claims.held +
                     outbox_count_claims(&coordinator->stages.receipts.outbox);
    report->awaits_holders = false;
    for (const struct provider *provider = coordinator->stages.routed_work.providers; provider;
         provider = provider->hh.next)
        report->awaits_holders |= lease_is_reserved(&coordinator->stages.routed_work, provider);
    report->counters = coordinator->step.counters;
    report->recovery = coordinator->recovery;
    memcpy(report->meters, coordinator->step.storage.meters, sizeof(report->meters));
    report->description = (struct rpc_describe_response){0};
    if (coordinator->outage.kind == ERROR_NONE)
        describe_store(&coordinator->stages, arena, &report->description);
}
