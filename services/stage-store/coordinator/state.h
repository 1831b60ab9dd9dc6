/*
 * The coordinator's state, for its own modules only. It has three lifetimes: the process, the
 * epoch (until a commit fails) and the step.
 */
#pragma once

#include "base/log.h"
#include "base/random.h"
#include "coordinator/claims.h"
#include "coordinator/coordinator.h"
#include "coordinator/links.h"
#include "coordinator/named_times.h"
#include "coordinator/notes.h"
#include "coordinator/outbox.h"
#include "coordinator/records.h"
#include "coordinator/selection.h"
#include "coordinator/sessions.h"
#include "coordinator/shares.h"
#include "coordinator/sources.h"
#include "coordinator/statuses.h"
#include "coordinator/store_clock.h"
#include "coordinator/sweeps.h"
#include "coordinator/unmatched.h"

enum {
    PAGE_SIZE = 512,                       /* the most rows in one list */
    MOST_RESPONSE_BYTES = 4 * 1024 * 1024, /* a poll takes no more once it has this much */
};

/* What one step has gathered. Its arena is reset when the step ends. */
struct step {
    struct record *records;
    struct status *statuses;
    struct note *notes;
    struct tally *changed_tallies;
    struct message_ids damaged; /* sources that wait to be quarantined */
    struct message_ids handed_off;
    struct correlations correlated;
    bool unfinished; /* bounded work was left for the next step, which follows at once */
    bool room_is_known;
    int64_t room; /* see room.h */

    /* For the failure points. */
    bool admitted;
    bool selected;
    bool copy_ended;
};

struct coordinator {
    const struct settings *settings;
    struct storage storage;
    struct random random;
    struct message_id_source ids;
    struct coordinator_counters counters;
    struct coordinator_counters committed_counters;
    struct recovery_summary recovery;
    struct call *polls; /* long polls that wait */
    uint64_t epoch;     /* how many recoveries have succeeded */
    struct error outage;
    struct error full; /* the bound at which nobody is admitted, if it is at one */
    bool fatal;
    int64_t next_step;
    bool stopping;
    bool draining;

    /* The time of this step. */
    struct store_clock clock;
    int64_t turn; /* on that clock, in microseconds; rises strictly */
    int64_t now;  /* the same in milliseconds */
    int64_t monotonic;

    /* The epoch. */
    uint64_t recovered_rank; /* an id above it was admitted in this epoch */
    struct sources sources;
    struct shares shares;
    struct room room;
    struct router_queue router_queue;
    struct links links;
    struct session *sessions;
    struct claims claims;
    struct statuses statuses;
    struct unmatched unmatched;
    struct outbox outbox;
    struct sweeps sweeps;

    struct arena arena;
    struct buffer scratch;
    struct step step;
};

/* Whether an earlier epoch may have done anything with the message. */
static inline bool predates_epoch(const struct coordinator *coordinator, struct message_id id)
{
    return message_id_rank(id) <= coordinator->recovered_rank;
}

/* The turn at which something delayed by `delay` milliseconds is due. */
static inline int64_t turn_after(const struct coordinator *coordinator, int64_t delay)
{
    return coordinator->turn + MIN(MAX(delay, 0), 36500 * DAY) * 1000;
}

/* A turn as an instant of the wall clock, or 0 if it has come. */
static inline int64_t instant_if_ahead(const struct coordinator *coordinator, int64_t turn)
{
    return turn > coordinator->turn ? to_wall_clock(coordinator, turn / 1000) : 0;
}

/* Makes the call a long poll that lasts `wait` milliseconds. */
static inline void wait_for(const struct coordinator *coordinator, struct call *call, int64_t wait)
{
    call->wait_until = coordinator->monotonic + MIN(wait, HOUR);
}
