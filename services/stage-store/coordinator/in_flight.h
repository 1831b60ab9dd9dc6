/*
 * The messages that dispatchers hold, whose outcomes have yet to arrive. A receipt that overtakes
 * its outcome belongs to one of them.
 */
#pragma once

#include "coordinator/recipients.h"

struct coordinator;

/* Their recipients. A zeroed one is filled when it is first asked, and lasts for one call. */
struct in_flight {
    struct number *items; /* by tag */
    size_t count;
    bool is_filled;
};

bool in_flight_has(struct coordinator *coordinator, struct in_flight *in_flight,
                   struct number recipient);

/* No outcome that may still arrive is of a message that was claimed before this. NEVER if none. */
int64_t in_flight_since(const struct coordinator *coordinator);
