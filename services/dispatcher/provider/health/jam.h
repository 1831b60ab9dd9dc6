/*
 * A jam: much of the window is in use, and every part in it has stalled. Either the provider is
 * slow, or it ignores those messages and would answer others. This decides how many messages may
 * begin meanwhile. It does no I/O; times are monotonic.
 *
 * No more than twice the window may be uncommitted, and each message that stalls keeps its share of
 * that until it times out. So probes are spaced to make what is left last that long, and other
 * messages go only on credit, which answers earn.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed struct is no jam. */
struct jam {
    bool active;
    int64_t began_at;
    int64_t probe_at;
    uint32_t credit; /* messages that may begin */
};

/* Counts of parts. */
struct load {
    uint32_t window;
    uint32_t in_flight;
    uint32_t stalled; /* of those in flight */
};

/* Whether ordinary traffic has left the room that probes would need. */
bool jam_leaves_reserve(struct load load);

/* Begins a jam if there is one. `run` is how many parts were sent after the last accepted one. */
void jam_detect(struct jam *jam, struct load load, uint64_t run, int64_t now);

/* Ends it once most of the stalled parts have timed out. */
void jam_review(struct jam *jam, struct load load);

/* An answer to a stalled part ends it, as the provider was only slow. Any other earns credit. */
void jam_answered(struct jam *jam, bool had_stalled);

bool jam_has_credit(const struct jam *jam, struct load load);

/* A probe was sent. The next follows no sooner than `stall_time`. */
void jam_probed(struct jam *jam, struct load load, int64_t stall_time, int64_t timeout,
                int64_t now);
