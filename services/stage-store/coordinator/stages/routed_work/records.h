/*
 * The records of routed work that this step has touched. A record is all the destinations of one
 * message. Every change goes to the backend and to the queues' depths at once.
 */
#pragma once

#include "routed_work/routed_work.h"

struct record {
    struct message_id id;
    struct works works; /* none if the message is not routed */
    UT_hash_handle hh;
};

/* Whether a dispatcher has tried to send the work. */
static inline bool work_was_tried(const struct work *work)
{
    return work->attempts > 0 || work->returns > 0 || work->begun || work->in_doubt;
}

/* Makes records_find answer for these ids. */
void records_load(struct routed_work *routed_work, struct message_ids ids);

/* Spares the read of a message whose only destination is known. */
void records_assume(struct routed_work *routed_work, const struct work *only);

bool records_are_loaded(const struct routed_work *routed_work, struct message_id id);

/* The record of a loaded id. */
struct record *records_find(const struct routed_work *routed_work, struct message_id id);
void records_end_step(struct routed_work *routed_work);

/* Stores the destinations of a message that has none. They must last the step. */
void records_add(struct routed_work *routed_work, struct works works);

/* Removes every destination, and any claim on one. */
void record_remove(struct routed_work *routed_work, struct record *record);

struct work *record_find_work(const struct record *record, struct bytes destination,
                              uint32_t generation);
size_t record_count_unfinished(const struct record *record);

/* Whether the message may have had destinations that a restart lost with a memory stage. */
bool work_may_be_lost(const struct routed_work *routed_work, struct message_id id);

/* Replaces `work` with `changed`, and drops any claim on it. */
void work_transfer(struct routed_work *routed_work, struct work *work, const struct work *changed);

/* Stores a change that leaves the work in its place, and with whoever holds it. */
void work_amend(struct routed_work *routed_work, const struct work *work);

/*
 * Gives loaded work to another provider, in a new generation. The
 * names must last the step.
 */
void work_move(struct routed_work *routed_work, struct work *work, struct bytes provider,
               struct bytes pool);

/* The destination as the internal API shows it, without its envelope. */
struct rpc_destination work_describe(const struct work *work, struct arena *arena);

/* Asks the backend, and loads nothing. */
bool record_is_stored(struct routed_work *routed_work, struct message_id id);
