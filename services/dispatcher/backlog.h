/*
 * All the work that is held for one provider, and the order in which its parts are sent. It does no
 * I/O; times are monotonic.
 *
 * A message that has begun is finished before another starts, and stays here even while it waits.
 * One that has not begun waits in the store instead, where it can be cancelled or moved. Work
 * leaves through `ended` or `returning`, and is held until backlog_forget.
 */
#pragma once

#include "dispatcher/policy.h"
#include "dispatcher/work.h"

/* A zeroed struct is empty. The owner sets `split` and reads the lists and counts. */
struct backlog {
    struct routing *const *filters; /* where the current ones are; NULL if there are none */
    const char *provider;
    struct split_options split; /* its reference counts up */

    struct work *held;                  /* everything, by key */
    struct work *fresh[PRIORITY_COUNT]; /* not begun */
    struct work *begun;                 /* with a part to send now */
    struct work *delayed;               /* begun, with a part to send later; soonest first */
    struct work *returning;             /* to give back to the store */
    struct work *ended;                 /* to report */

    size_t fresh_count;
    size_t unfinished;  /* messages that have begun and not ended */
    uint32_t in_flight; /* parts */
    size_t uncommitted; /* parts in flight, or accepted and unknown to the store */

    struct arena arena;
    const struct work *last_split; /* whose content is in the arena */
    struct sms_parts content;
};

void backlog_free(struct backlog *backlog);

/* Ignores work that is held already. */
void backlog_add(struct backlog *backlog, const struct rpc_work *claimed, int64_t now);

/*
 * The next part to send, which is in flight from now on, or NULL. Without `may_begin`, only of a
 * message that has begun. `content` is valid until the next call.
 */
struct part *backlog_next(struct backlog *backlog, bool may_begin, int64_t now,
                          const struct sms_part **content);

/* Whether backlog_next has anything to look at. */
bool backlog_has_ready(const struct backlog *backlog, bool may_begin);

/* Exactly one of these three ends each part's flight. */
void backlog_accepted(struct backlog *backlog, struct part *part, struct bytes provider_id,
                      int64_t now);
void backlog_refused(struct backlog *backlog, struct part *part, uint32_t status,
                     struct ruling ruling, int64_t now);
void backlog_unanswered(struct backlog *backlog, struct part *part, uint32_t most_resends,
                        int64_t now);

/* Ends the delays that are over and the begun work that has expired. Returns when to call again. */
int64_t backlog_advance(struct backlog *backlog, int64_t now);

/* Moves everything that has not begun to `returning`. */
void backlog_return_fresh(struct backlog *backlog);

/* Forgets the messages that are partly sent, as another dispatcher has them. None is in flight. */
void backlog_abandon_begun(struct backlog *backlog);

/* Takes work off `ended`, or gives NULL. */
struct work *backlog_take_ended(struct backlog *backlog);

/* Frees held work that has no part in flight. */
void backlog_forget(struct backlog *backlog, struct work_key key);
