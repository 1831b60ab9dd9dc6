/*
 * The pending messages. Reads go through a small cache, because a message is wanted three times in
 * quick succession, and every write keeps the cache and the tallies true.
 *
 * A loaded message stays in memory until the step ends, even if it is removed.
 */
#pragma once

#include "pending/pending.h"

struct loaded_message {
    struct pending_message stored;
    struct weight weight;
    bool damaged;
    uint8_t part_number; /* 0 until pending_part_number has read it */
    struct loaded_message *next_removed;
    UT_hash_handle hh;
    uint8_t bytes[];
};

/* Frees what was removed or no longer fits. Only once the step has ended. */
void pending_trim_cache(struct pending *pending);

/* Makes pending_find answer for these ids. A damaged pending message is listed for quarantine. */
void pending_load(struct pending *pending, struct message_ids ids);

/* NULL if the message is not pending, or is damaged. */
const struct loaded_message *pending_find(const struct pending *pending, struct message_id id);
bool pending_contains(const struct pending *pending, struct message_id id);

struct envelope loaded_envelope(const struct loaded_message *message);

/* Of a loaded part. Each new part of a group asks for all the others', so it is decoded once. */
uint8_t pending_part_number(struct pending *pending, struct message_id id);

void pending_admit(struct pending *pending, const struct pending_message *stored,
                   const struct envelope *envelope);

/* `was_unroutable` is the place that it leaves; the pending message need not be loaded. */
void pending_defer(struct pending *pending, struct message_id id, bool was_unroutable,
                   struct pending_place place);

/* Of a loaded message. */
void pending_set_expiry(struct pending *pending, struct message_id id, int64_t expires_at);

/* Completes a loaded message, or quarantines it if it is damaged. Does nothing if there is none. */
void pending_remove(struct pending *pending, struct message_id id);

/* Up to `limit` ids after this one, in order. */
struct message_ids pending_list(struct pending *pending, struct message_id after, size_t limit);

/* Appends the ids whose ranks are from `first` to `last`. */
void pending_list_ranks(struct pending *pending, uint64_t first, uint64_t last,
                        struct message_ids *ids);

/*
 * The sorted ids of those statuses whose messages are still pending. What is older than all of
 * pending, as nearly every such status is, needs no read.
 */
struct message_ids pending_find_among(struct pending *pending, struct status_records statuses);
