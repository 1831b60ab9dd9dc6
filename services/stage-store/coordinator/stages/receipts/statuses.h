/*
 * The statuses that this step has touched. Each is read at most once, changed in place, and written
 * when the step ends.
 */
#pragma once

#include "receipts/receipts.h"

struct status {
    struct message_id id;
    struct rpc_status content;
    int64_t deadline; /* while it is not finished */
    bool stored;
    bool is_counted; /* in its login's share, as it is while it is unfinished */
    bool is_silent;  /* its sender is told nothing in this step */
    bool changed;
    UT_hash_handle hh;
};

/* A status that finished at this time has become one that may be removed. */
void statuses_expect_finished(struct receipts *receipts, int64_t finished_at);

/* Makes statuses_find answer for these ids. */
void statuses_load(struct receipts *receipts, struct message_ids ids);

/* NULL if the message has no status, or it was not loaded. */
struct status *statuses_find(const struct receipts *receipts, struct message_id id);

/* This step's view of a record that was listed. A damaged one is replaced by an unknown end. */
struct status *statuses_adopt(struct receipts *receipts, const struct status_record *record);

/* An unfinished status, for a message that is known to have none. */
struct status *statuses_create(struct receipts *receipts, struct message_id id);

/* The envelope as a status keeps it. */
struct bytes status_summarise(struct receipts *receipts, const struct envelope *envelope,
                              struct arena *arena);

/* Of a status that is finished already, this corrects the end. */
/* Spares statuses_write the decoding of the summary, for a status that is unfinished. */
void status_count(struct receipts *receipts, struct status *status,
                  const struct envelope *envelope);

void status_finish(struct receipts *receipts, struct status *status, enum rpc_progress progress);

/* Writes what changed, and forgets all. */
void statuses_write(struct receipts *receipts);

/* How much of sendium.dlr.capacity is taken by what cannot be evicted. */
int64_t statuses_count_outstanding(const struct receipts *receipts);

/* The places of sendium.dlr.capacity that are neither taken nor promised. */
int64_t statuses_places_left(const struct receipts *receipts);

/* Up to `limit` that finished, or else whose deadline is, after a position and by `until`. */
struct status_records statuses_list(struct receipts *receipts, bool finished, struct position after,
                                    int64_t until, size_t limit);

/* Of a finished status that was listed. */
void statuses_remove(struct receipts *receipts, const struct status_record *record);
