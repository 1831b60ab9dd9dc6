/*
 * What all stages share: the step's transaction, time and arena, and the counts that span stages. A
 * step is the coordinator's unit of work, and is one transaction.
 */
#pragma once

#include "base/log.h"
#include "base/random.h"
#include "common/shares.h"
#include "common/store_clock.h"

struct session;

struct step {
    const struct settings *settings;
    struct storage storage;
    struct random random;
    struct message_id_generator ids;
    struct coordinator_counters counters;
    bool stopping;

    struct store_clock clock;
    int64_t now_us; /* on that clock, in microseconds; rises strictly from step to step */
    int64_t now;    /* the same in milliseconds */
    int64_t monotonic;

    /* These last for the epoch, which ends when a commit fails. */
    uint64_t recovered_rank; /* an id above it was admitted in this epoch */
    struct session *sessions;
    struct shares shares;
    struct room room;

    /* These last for the step. */
    struct arena arena;
    struct buffer scratch;
    struct tally *changed_tallies;
    bool unfinished; /* bounded work was left for the next step, which follows at once */
    bool admitted, selected, copy_ended; /* for the failure points */
};

/*
 * Calls one operation of a stage's backend: STORE(pending, complete, id). `stage` is also the
 * variable that holds the stage, so only its own code can make the call.
 */
#define STORE(stage, operation, ...)                                                           \
    do {                                                                                       \
        struct storage *storage_ = &(stage)->step->storage;                                    \
        struct backend *backend_ = storage_->backends[STAGE_OF_##stage];                       \
        int64_t started_ = storage_start_measuring(storage_, OPERATION_##stage##_##operation); \
        backend_->type->stage->operation(backend_, __VA_ARGS__);                               \
        storage_measure(storage_, OPERATION_##stage##_##operation, started_);                  \
    } while (0)

enum {
    PAGE_SIZE = 512,                       /* the most rows in one list */
    MOST_RESPONSE_BYTES = 4 * 1024 * 1024, /* a poll takes no more once it has this much */
};

/* Whether an earlier epoch may have done anything with the message. */
static inline bool predates_epoch(const struct step *step, struct message_id id)
{
    return message_id_rank(id) <= step->recovered_rank;
}

/* When, in microseconds, something delayed by `delay` milliseconds is due. */
static inline int64_t due_after(const struct step *step, int64_t delay)
{
    return step->now_us + MIN(MAX(delay, 0), 36500 * DAY) * 1000;
}

/* A due time as an instant of the wall clock, or 0 if it has come. */
static inline int64_t instant_if_ahead(const struct step *step, int64_t due)
{
    return due > step->now_us ? to_wall_clock(step, due / 1000) : 0;
}

/* Makes the call a long poll that lasts `wait` milliseconds. */
static inline void wait_for(const struct step *step, struct call *call, int64_t wait)
{
    call->wait_until = step->monotonic + MIN(wait, HOUR);
}
