/*
 * When a message may first be sent, and when it expires, on the store's clock. A sender gives each
 * as an interval, or names the time.
 */
#pragma once

#include "common/step.h"

struct message_times {
    int64_t not_before; /* 0: now */
    int64_t expires_at; /* by the sender's validity, or else by sendium.sms.max-age */
};

/* For a message that is admitted now. */
struct message_times message_times_of(const struct step *step, const struct envelope *envelope);
