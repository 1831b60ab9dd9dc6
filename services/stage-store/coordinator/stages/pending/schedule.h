/*
 * Pending's schedule: the messages that selection may take, in a lane for each priority, and those
 * that were unroutable, in lanes of their own.
 */
#pragma once

#include "common/lane.h"
#include "common/storage.h"
#include "message/envelope.h"

struct loaded_message;
struct pending;

struct schedule {
    struct lane lanes[PRIORITY_COUNT];
    struct lane unroutable[PRIORITY_COUNT];
    int64_t last_unroutable; /* no unroutable message is due later */
    int64_t woken_until;     /* those due up to here are due now */
};

/* Makes a message that waits in the schedule due at `not_before`, or now. */
void schedule_move(struct pending *pending, const struct loaded_message *message,
                   int64_t not_before);

/* Puts a message off, to be selected again after a back-off. */
void schedule_defer_unroutable(struct pending *pending, const struct loaded_message *message);

/* Makes every unroutable message due, as the routes have changed. */
void schedule_wake_unroutable(struct pending *pending);

/* Admits a message that waits in the schedule, until `not_before` at least. */
void schedule_admit(struct pending *pending, struct pending_message *message,
                    const struct envelope *envelope, int64_t not_before);

/* Admits a message that is selected at once. If `listed`, it stands just behind the cursor. */
void schedule_admit_passed(struct pending *pending, struct pending_message *message,
                           const struct envelope *envelope, bool listed);

/* Up to `limit` positions of one lane, due or not. */
struct positions schedule_list(struct pending *pending, uint8_t priority, bool unroutable,
                               struct position after, size_t limit);

/* After the tallies are restored. */
void schedule_recover(struct pending *pending);

/* Nothing beyond the cursors is due before this, in microseconds. */
int64_t schedule_next_due(const struct schedule *schedule);
int64_t schedule_next_unroutable(const struct schedule *schedule);
