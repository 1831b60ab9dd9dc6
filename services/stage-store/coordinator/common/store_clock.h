/*
 * The store's own clock, which gives step->now_us and ->now. Every due time, expiry and
 * deadline in storage is on it.
 *
 * It shows the wall clock's time until the wall clock steps. It does not follow a step, but keeps
 * the difference, so that what was due stays due and every interval lasts as long as it should. The
 * ledger carries it from one run to the next.
 */
#pragma once

#include "common/call.h"
#include "common/storage.h"
#include "message/envelope.h"

struct step;

struct store_clock {
    int64_t lead;         /* over the wall clock, in microseconds */
    int64_t applied_lead; /* by which the times that clients named are stored; see named_times.h */
    int64_t stepped_at;   /* when the wall clock last stepped, on this clock; 0 if it never has */
    uint64_t boot;
    int64_t saved_at; /* on the monotonic clock */
    bool must_save;
};

void store_clock_advance(struct step *step, const struct step_input *input);

/* In the first recovery: goes on from where an earlier run left it, if these entries say where. */
void store_clock_restore(struct step *step, struct ledger_entries entries);

/* Before a commit: writes it to the ledger, unless that has it closely enough. */
void store_clock_save(struct step *step, bool holds_anything);

/* An instant of ours as the wall clock would show it, and the reverse. Both leave 0 as it is. */
int64_t to_wall_clock(const struct step *step, int64_t instant);
int64_t from_wall_clock(const struct step *step, int64_t instant);

/* How long ago ingress made this id, by the wall clock. Never negative. */
int64_t message_age(const struct step *step, struct message_id id);
