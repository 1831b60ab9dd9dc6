#include "receipts/stamps.h"

#include "receipts/receipts.h"

/* The longest that a stamp usually takes to arrive. */
#define TRAVEL_TIME MINUTE

bool stamps_can_be_compared(struct receipts *receipts)
{
    return receipts->step->now >= receipts->step->clock.stepped_at + TRAVEL_TIME;
}

int64_t stamp_of_sending(struct receipts *receipts, int64_t sent_at)
{
    int64_t instant = from_wall_clock(receipts->step, sent_at);
    /* Kept as it is, such a stamp would make every receipt look too early. */
    if (instant > receipts->step->now + TRAVEL_TIME)
        return receipts->step->now - (stamps_can_be_compared(receipts) ? TRAVEL_TIME : 0);
    return stamps_can_be_compared(receipts) ? instant : MIN(instant, receipts->step->now);
}

int64_t stamp_of_receipt(struct receipts *receipts, int64_t received_at)
{
    return stamps_can_be_compared(receipts) ? from_wall_clock(receipts->step, received_at)
                                            : receipts->step->now;
}
