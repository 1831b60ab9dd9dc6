/*
 * All the work that is held for one provider, and the order in which its parts are sent. It does no
 * I/O; times are monotonic.
 *
 * A message that has begun is finished before another starts. One that must wait does so in the
 * store, with its accepted parts, where it can be purged or moved and takes no room from the
 * others. Only a bounded number wait here, and only for moments, to keep their place in the queue.
 *
 * Work leaves through `ended`, and is then held until schedule_forget, or through `returning`.
 */
#pragma once

#include "provider/work.h"

/* A zeroed struct is empty. The owner sets the first group, and reads the lists and counts. */
struct schedule {
    struct routing *const *filters; /* where the current ones are; NULL if there are none */
    const char *provider;
    bool whole;                 /* messages are not split, and have no content */
    struct split_options split; /* its reference counts up */
    double rate;                /* parts a second; 0 if there is no limit */

    struct triage triage;
    struct work *held;                       /* everything, by key */
    struct work_list begun;                  /* with uncommitted parts, and one to send now */
    struct work_list fresh[PRIORITY_COUNT];  /* in the order of their claims */
    struct work_list parked[PRIORITY_COUNT]; /* likewise, but held back for a moment */
    struct work_list refused;                /* repeatedly, and due: they get a share of the rate */
    struct work_list suspects;               /* to send alone */
    struct work_list returning;              /* to give back to the store */
    struct work_list released;               /* given back, in a call that is not yet answered */
    struct work_list ended;                  /* to report */

    uint64_t arrivals;
    int64_t parked_until; /* no parked work can go sooner, unless a part lands */
    uint32_t in_flight;   /* parts */
    uint32_t stalled;     /* of those */
    size_t uncommitted;   /* parts in flight, or accepted and unknown to the store */
    size_t owed;          /* parts of fresh work that go before the next of `refused` */
    double refused_until; /* when the last that found no room in `refused` is due */

    struct arena arena;
    const struct work *last_split; /* whose content is in the arena */
    struct sms_parts content;
};

void schedule_free(struct schedule *schedule);

/* Ignores work that is held already. */
void schedule_add(struct schedule *schedule, const struct rpc_work *claimed, int64_t now);

size_t schedule_fresh_count(const struct schedule *schedule);

/* Whether any message is in flight, or has uncommitted parts and more to send from here. */
bool schedule_has_begun(const struct schedule *schedule);

/*
 * The ordinary work and the suspect whose turn it is, or NULL. Without `may_begin`, only work that
 * has uncommitted parts. Whatever turns out to be held back is put aside on the way.
 */
struct work *schedule_next(struct schedule *schedule, bool may_begin, int64_t now);
struct work *schedule_next_suspect(struct schedule *schedule, bool may_begin, int64_t now);

/* The fresh work that is likeliest to be answered in a jam, or NULL. */
struct work *schedule_likeliest(struct schedule *schedule, enum prospect *prospect, int64_t now);

/* Defers the oldest fresh work beyond `most`, the worst prospects first and none below `best`. */
void schedule_thin_out(struct schedule *schedule, size_t most, enum prospect best, int64_t now);

/* Gives back the newest and least urgent fresh work beyond `most`. */
void schedule_return_surplus(struct schedule *schedule, size_t most);

/* Marks the parts that have stalled by now, and tells triage. */
void schedule_note_stalls(struct schedule *schedule, int64_t now);

/*
 * The work's next part, which is in flight from now on, or NULL if the work has failed instead.
 * `content` is valid until the next call.
 */
struct part *schedule_send(struct schedule *schedule, struct work *work, int64_t now,
                           const struct sms_part **content);

/* Ends a part's flight, once retry.h has decided what becomes of its work. */
void schedule_land(struct schedule *schedule, struct part *part, bool accepted, int64_t now);

/* Call it before each run of sending. While the provider is down, it defers all but two probes. */
void schedule_advance(struct schedule *schedule, int64_t now);

/* These move to `returning` the work that has no uncommitted parts, and the work that has. */
void schedule_return_fresh(struct schedule *schedule);
void schedule_return_begun(struct schedule *schedule);

/* Moves work from `returning` to `released`, or gives NULL. */
struct work *schedule_release(struct schedule *schedule);

/* The store has answered, so `released` is forgotten. */
void schedule_released(struct schedule *schedule);

/* The session has ended. Forgets what waits, unless the store may have something to learn of it. */
void schedule_drop_claims(struct schedule *schedule);

/* Forgets all that has not ended, as another dispatcher has it. No part is in flight. */
void schedule_abandon(struct schedule *schedule);

/* Takes work off `ended`, or gives NULL. */
struct work *schedule_take_ended(struct schedule *schedule);

/* Frees held work that has no part in flight. */
void schedule_forget(struct schedule *schedule, struct work_key key);
