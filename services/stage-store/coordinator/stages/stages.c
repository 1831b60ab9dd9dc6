#include "stages/stages.h"

#include "routed_work/records.h"

void stages_init(struct stages *stages, struct step *step)
{
    stages->step = step;
    room_init(&step->room);
    pending_init(&stages->pending, step);
    stages->router_queue = (struct router_queue){.step = step};
    routed_work_init(&stages->routed_work, step);
    receipts_init(&stages->receipts, step);
}

void stages_free(struct stages *stages)
{
    sessions_free(stages->step);
    receipts_free(&stages->receipts);
    routed_work_free(&stages->routed_work);
    router_queue_free(&stages->router_queue);
    pending_free(&stages->pending);
    shares_free(&stages->step->shares);
    room_free(&stages->step->room);
}

void stages_restore(struct stages *stages, const struct backend *backend,
                    const struct ledger_entry *entry)
{
    struct step *step = stages->step;
    tally_restore(step, &step->room.promised_to_messages, backend, entry);
    tally_restore(step, &step->room.promised_to_statuses, backend, entry);
    shares_restore(step, backend, entry);
    pending_restore(&stages->pending, backend, entry);
    routed_work_restore(&stages->routed_work, backend, entry);
    receipts_restore(&stages->receipts, backend, entry);
}

void stages_end_step(struct stages *stages)
{
    struct step *step = stages->step;
    pending_end_step(&stages->pending);
    records_end_step(&stages->routed_work);
    receipts_end_step(&stages->receipts);
    arena_reset(&step->arena);
    step->room.is_measured = false;
    step->unfinished = step->admitted = step->selected = step->copy_ended = false;
}

void stages_measure_ages(struct stages *stages)
{
    pending_measure_age(&stages->pending);
    routed_work_measure_ages(&stages->routed_work);
}
