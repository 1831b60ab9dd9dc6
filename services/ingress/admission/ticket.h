/* A submission that waits for its turn at the store. It owns copies of all that it needs. */
#pragma once

#include "ingress/admission/admission.h"

enum {
    /* What goes into a call at one turn, unless it may not be divided. */
    SLICE_BYTES = 512 * 1024,
};

/* Each has calls of its own, so that a small submission never waits in line behind large ones. */
enum size_class {
    SIZE_SMALL, /* a few messages, such as any that comes over SMPP */
    SIZE_LARGE,
    SIZE_CLASS_COUNT,
};

struct ticket {
    struct ticket *prev, *next;
    struct login_state *login;
    struct submission submission; /* without its credential */
    uint64_t most_queued;
    int64_t since; /* monotonic microseconds */

    bool is_sliced;
    size_t taken; /* of its envelopes, by batches */
    size_t bytes; /* roughly, of the rest when they are encoded */
    struct arena key_arena;
};

struct ticket *ticket_create(const struct submission *submission, struct login_state *login,
                             int64_t since);
void ticket_free(struct ticket *ticket);

size_t ticket_count_left(const struct ticket *ticket);
enum size_class ticket_size_class(const struct ticket *ticket);

/* The next envelopes that go into one call: all that are left, unless the ticket is sliced. */
struct slice {
    struct ticket *ticket;
    size_t first;
    size_t count;
    size_t bytes;
};

struct slice ticket_take_slice(struct ticket *ticket);
struct slice ticket_take_rest(struct ticket *ticket);
