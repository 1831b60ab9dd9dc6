/*
 * A lane is a cursor over one ordered list in a backend: a priority of the schedule, of a queue of
 * routed work, or an endpoint of the outbox. A zeroed lane stands at the start.
 *
 * Whatever is put into a lane is due no earlier than the present step, and the steps' times rise
 * strictly, so no earlier time is read twice. Taking the next few therefore costs the same whatever
 * the backlog. The cursor moves back only when claimed work is released.
 */
#pragma once

#include "backends/backend.h"
#include "base/clock.h"

struct lane {
    struct position cursor; /* the last that was passed */
    int64_t next_due;       /* nothing beyond the cursor is due before this */
};

static inline bool lane_is_due(const struct lane *lane, int64_t now)
{
    return lane->next_due <= now;
}

/* Something was put into the lane. Within one step it may sort before what has been passed. */
static inline void lane_expect(struct lane *lane, int64_t due)
{
    lane->next_due = MIN(lane->next_due, due);
    if (due <= lane->cursor.due)
        lane->cursor = (struct position){.due = due};
}

static inline void lane_rewind(struct lane *lane)
{
    *lane = (struct lane){0};
}

/* A page was listed, and all of it that is due will be passed. A short one ends the lane. */
static inline void lane_listed(struct lane *lane, size_t found, size_t limit)
{
    if (found < limit)
        lane->next_due = NEVER;
}

/* Moves past the next entry of the page. False, and the page ends, if it is not yet due. */
static inline bool lane_pass(struct lane *lane, struct position next, int64_t now)
{
    if (next.due > now) {
        lane->next_due = next.due;
        return false;
    }
    lane->cursor = next;
    return true;
}
