/*
 * The statuses that this step has touched. Each is read at most once, changed in place, and written
 * when the step ends.
 */
#pragma once

#include "base/collections.h"
#include "coordinator/stamps.h"
#include "coordinator/tally.h"
#include "message/envelope.h"
#include "protocol/protocol.h"

struct status {
    struct message_id id;
    struct rpc_status content;
    int64_t deadline; /* while it is not finished */
    bool stored;
    bool stored_unfinished;
    bool changed;
    UT_hash_handle hh;
};

struct statuses {
    struct tally awaited;
    struct tally finished;
    struct tally unmatched; /* receipts, which share their capacity */
    struct stamps stamps;
};

void statuses_init(struct statuses *statuses);
void statuses_free(struct statuses *statuses);

/* Makes statuses_find answer for these ids. */
void statuses_load(struct coordinator *coordinator, struct message_ids ids);

/* NULL if the message has no status, or it was not loaded. */
struct status *statuses_find(const struct coordinator *coordinator, struct message_id id);

/* This step's view of a record that was listed. A damaged one is replaced by an unknown end. */
struct status *statuses_adopt(struct coordinator *coordinator, const struct status_record *record);

/* An unfinished status, for a message that is known to have none. */
struct status *statuses_create(struct coordinator *coordinator, struct message_id id);

/* The envelope as a status keeps it. */
struct bytes status_summarise(struct coordinator *coordinator, const struct envelope *envelope,
                              struct arena *arena);

/* Of a status that is finished already, this corrects the end. */
void status_finish(struct coordinator *coordinator, struct status *status,
                   enum rpc_progress progress);

/* Writes what changed, and forgets all. */
void statuses_write(struct coordinator *coordinator);

/* How much of sendium.dlr.capacity is taken by what cannot be evicted. */
int64_t statuses_count_outstanding(const struct coordinator *coordinator);
