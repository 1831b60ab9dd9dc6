/*
 * A time that a sender named follows the wall clock. So when the wall clock is set, a sweep
 * goes through pending and reschedules the messages that have such a time.
 */
#pragma once

#include "message/envelope.h"

struct pending;

struct named_times_sweep {
    int64_t lead; /* that it is applying */
    struct message_id after;
};

/* False until the sweep has caught up with the last step of the wall clock. */
bool named_times_are_current(const struct pending *pending);

/* Moves a page of messages, and says whether more follow. */
bool named_times_sweep(struct pending *pending);
