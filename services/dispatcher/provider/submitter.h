/*
 * Puts one provider's schedule on its transport, as fast as its rate and its health allow, and
 * takes in the answers. Times are monotonic.
 */
#pragma once

#include "provider/pacer.h"
#include "provider/retry.h"
#include "provider/schedule.h"
#include "provider/statistics.h"

/* The owner zeroes it, sets the first group of fields, and calls submitter_configure. */
struct submitter {
    const struct provider_settings *settings;
    struct schedule *schedule;
    struct transport *transport;
    struct statistics *statistics;

    struct pacer pacer;
    struct retry retry;
    int64_t next_inspection; /* of the parts in flight, for those that have stalled */
    bool was_down;
    bool was_jammed;
};

/* At the start, and whenever the settings have changed. */
void submitter_configure(struct submitter *submitter);

/* Sends what can go. Without `taking_work`, it begins no message. Returns when to call again. */
int64_t submitter_advance(struct submitter *submitter, bool taking_work, struct capacity capacity,
                          int64_t now);

/* How many messages to have ready to send. */
size_t submitter_appetite(const struct submitter *submitter, uint32_t window, int64_t now);

/* For the handlers of the transport. */
void submitter_accepted(struct submitter *submitter, struct part *part,
                        struct acceptance acceptance);
void submitter_refused(struct submitter *submitter, struct part *part, struct refusal refusal);
void submitter_lost(struct submitter *submitter, struct part *part, enum loss loss,
                    uint32_t together);
