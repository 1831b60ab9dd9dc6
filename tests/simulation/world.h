/*
 * What every part of one run shares: its plan, its clock, its chance, and the way to fail it.
 *
 * A run has a process of its own, so its state is global and is never freed. All that happens in it
 * follows from the plan.
 */
#pragma once

#include "base/arena.h"
#include "base/clock.h"
#include "base/random.h"
#include "config/settings.h"
#include "rules.h"

/* clang-format off */
#define FIGURES(X)                                                                                 \
    X(STEPS, "steps") X(ACKNOWLEDGED, "messages acknowledged") X(REFUSED, "admissions refused")    \
    X(REPEATED_KEYS, "idempotency keys repeated") X(REPEATED_PARTS, "parts repeated")              \
    X(JOINED, "parts joined") X(TRANSFERS, "transfers") X(DELIVERED, "messages delivered")         \
    X(EXPIRED, "messages expired") X(CANCELLED, "messages cancelled")                              \
    X(UNKNOWN, "receipts timed out") X(EVICTED, "statuses evicted")                                \
    X(DAMAGED, "records damaged") X(DISCONNECTS, "disconnects")                                    \
    X(FAILED_COMMITS, "failed transactions") X(AMBIGUOUS_COMMITS, "ambiguous commits")             \
    X(SEVERED, "PostgreSQL sessions ended") X(DISK_ERRORS, "disk errors")                          \
    X(RESTARTS, "restarts") X(POWER_CUTS, "power cuts")                                            \
    X(CUTS_IN_CHECKPOINT, "power cuts in a checkpoint") X(CUTS_IN_RECOVERY, "power cuts in recovery") \
    X(FULL_JOURNALS, "transactions that filled a journal")                                         \
    X(UNJOURNALLED, "statuses that passed the journal by")                                         \
    X(DROPPED_WRITES, "writes dropped") X(TORN_WRITES, "writes torn") \
    X(CLOCK_STEPS, "steps of the wall clock") X(DISK_FULL, "refusals for a full disk")

enum figure {
#define FIGURE_CONSTANT(name, words) FIGURE_##name,
    FIGURES(FIGURE_CONSTANT)
#undef FIGURE_CONSTANT
    FIGURE_COUNT
};
/* clang-format on */

struct plan {
    struct profile profile;
    uint64_t seed;
    uint64_t steps; /* with faults; then the run calms down */
    bool traces;
    bool never_syncs; /* SQLite runs with synchronous=OFF, which must fail a run */

    const char *directory;
    const char *postgres_url;
    uint64_t *figures; /* added to, by enum figure */
};

struct world {
    struct plan plan;
    struct settings settings;
    struct arena arena;
    struct random random;
    int64_t now;         /* the true time, which the monotonic clock keeps */
    int64_t clock_error; /* how far the wall clock is ahead of it */
    int64_t disk_size;   /* in bytes, of the disk that the database file has; 0: no limit */
    uint64_t step;
    uint64_t epoch;   /* rises whenever the store loses its sessions */
    bool stopping;    /* the store was told to stop */
    bool crowded;     /* the receipt store is small enough to evict */
    bool clock_steps; /* the wall clock does, so clients give intervals and name no times */
    bool calm;        /* no more faults or messages, and nobody puts work off */
    bool disturbed;   /* a fault has struck storage in this step */
};

extern struct world world;

void world_begin(const struct plan *plan);

/* In [0, bound). */
uint32_t draw(uint64_t bound);
bool one_in(uint32_t times);

/* As one_in, but never once the run is calm. */
bool mishap(uint32_t times);

static inline int64_t wall_clock(void)
{
    return world.now + world.clock_error;
}

void count(enum figure figure);
void trace(const char *format, ...) PRINTF_LIKE(1, 2);

_Noreturn void violation(const char *rule, const char *format, ...) PRINTF_LIKE(2, 3);
#define REQUIRE(condition, rule, ...) ((condition) ? (void)0 : violation(rule, __VA_ARGS__))

/* Appends to an ARRAY that lasts the run. */
#define ADD(array) ARRAY_ADD(&world.arena, array)

/* Removes the element at `item`, whose place the last one takes. */
#define REMOVE(array, item) (*(item) = (array).items[--(array).count])
