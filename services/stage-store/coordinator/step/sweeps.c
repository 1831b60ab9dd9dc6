#include "coordinator/step/sweeps.h"

#include "queries/capacity.h"
#include "receipts/outbox/assembly.h"
#include "receipts/statuses.h"
#include "routed_work/claims.h"
#include "transitions/transitions.h"

enum {
    ROOM_TO_BE_READY = 128 * 1024, /* for the largest message */
};

/* Drops promises that nothing is left to claim, such as those of damaged records. */
static void room_settle(struct stages *stages)
{
    if (stages->pending.depth.value == 0)
        tally_clear(stages->step, &stages->step->room.promised_to_messages);
    if (stages->receipts.awaited.value == 0)
        tally_clear(stages->step, &stages->step->room.promised_to_statuses);
}

static bool keep_house(struct stages *stages)
{
    struct step *step = stages->step;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct backend *backend = step->storage.backends[stage];
        if (storage_is_first_user(&step->storage, stage))
            backend->type->ledger->probe(backend);
    }
    room_settle(stages);
    forget_for_room(stages, ROOM_TO_BE_READY);
    if (shares_are_open(stages, &stages->full))
        stages->full.kind = ERROR_NONE;
    detach_lapsed_sessions(stages);
    detach_lapsed_leases(stages);
    routed_work_sweep(&stages->routed_work);
    shares_sweep(step, statuses_count_outstanding(&stages->receipts) == 0);

    struct rpc_describe_response description = {0};
    shares_describe(stages, &step->arena, &description);
    step->shares.refused_parties = description.shares.count;
    stages_measure_ages(stages);
    return false;
}

static bool sweep_named_times(struct stages *stages)
{
    return named_times_sweep(&stages->pending);
}

static bool sweep_notes(struct stages *stages)
{
    return pending_sweep_notes(&stages->pending);
}

static bool sweep_unmatched(struct stages *stages)
{
    return unmatched_sweep(&stages->receipts, claims_held_since(&stages->routed_work));
}

static bool sweep_assemblies(struct stages *stages)
{
    return assembly_release_overdue(&stages->receipts);
}

static bool sweep_outbox(struct stages *stages)
{
    return receipts_sweep_outbox(&stages->receipts);
}

void sweeps_run(struct stages *stages, struct sweeps *sweeps)
{
    /* Each returns whether it has more to do. */
    static bool (*const all[])(struct stages *) = {
        keep_house,  sweep_named_times, expire_sweep,     give_up_sweep, forget_sweep,
        sweep_notes, sweep_unmatched,   sweep_assemblies, sweep_outbox,
    };
    if (stages->step->monotonic >= sweeps->next_at) {
        sweeps->next_at = stages->step->monotonic + SWEEP_INTERVAL;
        sweeps->running = (1U << COUNT_OF(all)) - 1;
    }
    for (unsigned i = 0; i < COUNT_OF(all); i++) {
        if ((sweeps->running & 1U << i) && !all[i](stages))
            sweeps->running &= ~(1U << i);
    }
    stages->step->unfinished |= sweeps->running != 0;
}
