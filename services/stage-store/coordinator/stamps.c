#include "coordinator/state.h"

/* The longest that a stamp usually takes to arrive. */
#define TRAVEL_TIME MINUTE

bool stamps_can_be_compared(struct coordinator *coordinator)
{
    struct stamps *stamps = &coordinator->statuses.stamps;
    if (stamps->lead != coordinator->clock.lead)
        *stamps = (struct stamps){coordinator->clock.lead, coordinator->now + TRAVEL_TIME};
    return coordinator->now >= stamps->doubted_until;
}

int64_t stamp_of_sending(struct coordinator *coordinator, int64_t sent_at)
{
    int64_t instant = from_wall_clock(coordinator, sent_at);
    /* Kept as it is, such a stamp would make every receipt look too early. */
    if (instant > coordinator->now + TRAVEL_TIME)
        return coordinator->now - (stamps_can_be_compared(coordinator) ? TRAVEL_TIME : 0);
    return stamps_can_be_compared(coordinator) ? instant : MIN(instant, coordinator->now);
}

int64_t stamp_of_receipt(struct coordinator *coordinator, int64_t received_at)
{
    return stamps_can_be_compared(coordinator) ? from_wall_clock(coordinator, received_at)
                                               : coordinator->now;
}
