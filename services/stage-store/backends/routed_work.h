/*
 * Routed work: every destination chosen for a message, until all of them are terminal. backend.h
 * has the conventions.
 */
#pragma once

#include "backends/backend.h"

/* These numbers are stored. */
enum work_state {
    WORK_WAITING = 0,   /* for its provider */
    WORK_REROUTING = 1, /* for a router to choose another provider */
    WORK_TERMINAL = 2,  /* in no lane */
};

/* The work that is taken in one order. */
struct work_lane {
    struct bytes destination;
    struct bytes pool; /* empty unless a pool chose the destination */
    uint8_t state;     /* enum work_state */
    uint8_t priority;
};

struct work {
    struct message_id id;
    uint32_t slot;       /* which of the message's destinations, from 0; the key is (id, slot) */
    uint32_t slot_count; /* how many it has */
    struct work_lane lane;
    int64_t due; /* microseconds */
    uint32_t generation;
    uint32_t attempts; /* the dispatcher's own counts */
    uint32_t returns;
    bool begun;    /* a provider has accepted some of its parts */
    bool in_doubt; /* it may have been sent without an answer */
    bool reports;
    struct bytes envelope; /* as the filters left it; empty if pending's stands */
};

struct works {
    struct work *items;
    size_t count;
};

struct routed_work_interface {
    void (*record)(struct backend *backend, const struct work *work);

    /* All the destinations of these messages. */
    void (*read)(struct backend *backend, struct message_ids ids, struct arena *arena,
                 struct works *found);

    /* The next work of one lane, due or not. */
    void (*list)(struct backend *backend, const struct work_lane *lane, struct position after,
                 size_t limit, struct arena *arena, struct works *found);

    /*
     * Replaces all but the slot count, `reports` and the envelope of the work with this key. It is
     * how work is transferred, delayed, or made terminal while other destinations remain.
     */
    void (*transfer)(struct backend *backend, const struct work *work);

    /* Removes one destination of a message that has ended. */
    void (*complete)(struct backend *backend, struct message_id id, uint32_t slot);
};
