/*
 * When a message may first be sent, and when it expires, on the store's clock.
 *
 * A sender gives each as an interval or names the time. A named time follows the wall clock, so
 * after that has stepped, a sweep goes through pending and moves the messages that have one.
 */
#pragma once

#include "message/envelope.h"

struct coordinator;

struct message_times {
    int64_t not_before; /* 0: now */
    int64_t expires_at; /* by the sender's validity, or else by sendium.sms.max-age */
};

struct named_times_sweep {
    int64_t lead; /* that it is applying */
    struct message_id after;
};

/* For a message that is admitted now. */
struct message_times message_times_of(const struct coordinator *coordinator,
                                      const struct envelope *envelope);

/* False until the sweep has caught up with the last step of the wall clock. */
bool named_times_are_current(const struct coordinator *coordinator);

/* Moves a page of messages, and says whether more follow. */
bool named_times_sweep(struct coordinator *coordinator);
