/*
 * The pending stage: every admitted message, until its last destination has ended. It also keeps
 * the schedule from which messages are selected, and small notes.
 */
#pragma once

#include "common/step.h"
#include "pending/named_times.h"
#include "pending/schedule.h"

struct loaded_message;

struct pending {
    struct step *step;
    struct tally depth;
    struct tally unroutable;
    struct tally newest;
    struct message_id oldest; /* no pending message precedes it */
    struct schedule schedule;

    struct loaded_message *cache; /* oldest first */
    size_t cached_bytes;

    /* Where the sweeps stand. */
    struct position expired_cursor; /* it skips messages that are claimed */
    struct named_times_sweep named_times;

    /* These last for the step. */
    struct loaded_message *removed;
    struct note *notes;
    struct message_ids damaged; /* they wait to be quarantined */
};

void pending_init(struct pending *pending, struct step *step);
void pending_free(struct pending *pending);
void pending_restore(struct pending *pending, const struct backend *backend,
                     const struct ledger_entry *entry);
void pending_end_step(struct pending *pending);

/* The next page of messages that have expired, beyond `expired_cursor`. */
struct positions pending_list_expired(struct pending *pending);

/* Removes expired notes, and says whether more may follow. */
bool pending_sweep_notes(struct pending *pending);

/* Brings `oldest` up to date. */
void pending_measure_age(struct pending *pending);
