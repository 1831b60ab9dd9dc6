/* Awaiting receipt -> finished as unknown, when no receipt comes in time. */
#include "receipts/handoff.h"
#include "transitions/support/late_receipts.h"
#include "transitions/transitions.h"

/* Ends a status whose receipt never came, unless the provider may still deliver. */
static void give_up(struct stages *stages, struct status *status)
{
    if (handoff_extend_wait(&stages->receipts, status))
        return;
    struct rpc_event event = {0};
    EACH(handoff, status->content.handoffs) {
        if (handoff->reports)
            event = handoff_event(handoff);
    }
    event.kind = RECEIPT_FAILED;
    event.state = RPC_STATE_UNKNOWN;
    event.text = BYTES("no receipt came in time");
    late_receipts_expect(stages, status);
    handoff_conclude(&stages->receipts, status, RPC_PROGRESS_UNKNOWN, event);
    stages->step->counters.receipts_timed_out++;
}

bool give_up_sweep(struct stages *stages)
{
    struct receipts *receipts = &stages->receipts;
    if (receipts->awaited.value == 0)
        return false;
    struct status_records page =
        statuses_list(receipts, false, receipts->awaited_cursor, stages->step->now - 1, PAGE_SIZE);
    int64_t room = page.count > 0 ? room_for_a_sweep(stages) : 0;
    EACH(record, page) {
        if (room <= 0)
            return record > page.items;
        struct status *status = statuses_adopt(receipts, record);
        if (status->content.finished_at == 0 && status->deadline <= stages->step->now)
            give_up(stages, status);
        room -= 2 * room_weigh_record(stages->step, record->content.size);
        receipts->awaited_cursor = (struct position){.due = record->due, .id = record->id};
    }
    return page.count == PAGE_SIZE;
}
