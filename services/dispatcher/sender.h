/*
 * Puts one provider's backlog on its binds, as fast as its rate and its health allow, and takes in
 * the answers. Times are monotonic.
 */
#pragma once

#include "dispatcher/backlog.h"
#include "dispatcher/binds.h"
#include "dispatcher/dialect.h"
#include "dispatcher/pacer.h"
#include "dispatcher/retry.h"
#include "dispatcher/statistics.h"

/* The owner zeroes it, sets the first group of fields, and calls sender_configure. */
struct sender {
    const struct provider_settings *settings;
    struct backlog *backlog;
    struct binds *binds;
    struct statistics *statistics;

    struct pacer pacer;
    struct retry retry;
    struct submit_storage submit_storage;
    int64_t next_inspection; /* of the parts in flight, for those that have stalled */
    bool was_down;
    bool was_jammed;
};

void sender_free(struct sender *sender);

/* At the start, and whenever the settings have changed. */
void sender_configure(struct sender *sender);

/* Sends what can go. Without `taking_work`, it begins no message. Returns when to call again. */
int64_t sender_advance(struct sender *sender, bool taking_work, struct binds_census census,
                       int64_t now);

/* How many messages to have ready to send. */
size_t sender_appetite(const struct sender *sender, uint32_t window, int64_t now);

/* For the handlers of the binds. */
void sender_answered(struct sender *sender, struct part *part, const struct smpp_pdu *response);
void sender_lost(struct sender *sender, struct part *part, struct binds_loss loss);
