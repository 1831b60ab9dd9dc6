/*
 * What becomes of a message when a part is refused or gets no answer: it ends, waits or goes back
 * to the router. It loses a try only for trouble that may be its own. Times are monotonic.
 */
#pragma once

#include "base/random.h"
#include "config/instance.h"
#include "provider/work.h"

/* What the decisions are made with. */
struct retry {
    const struct provider_settings *settings;
    struct triage *triage;
    struct random random;
};

/* These three tell triage, and change the work. The part is still in flight. */
void retry_accepted(struct retry *retry, struct part *part, int64_t now);
void retry_refused(struct retry *retry, struct part *part, struct refusal refusal, int64_t now);
void retry_lost(struct retry *retry, struct part *part, enum loss loss, int64_t now);

/* How long a message takes to use up maxRetries, or 0 if there is no such limit. */
int64_t retry_time_to_give_up(const struct provider_settings *settings);
