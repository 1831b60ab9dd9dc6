/*
 * Sources: the messages in pending. Reads go through a small cache, because a message is wanted
 * three times in quick succession, and every write keeps the cache and the tallies true.
 *
 * A source stays in memory until the step ends, even if it is removed.
 */
#pragma once

#include "base/collections.h"
#include "coordinator/room.h"
#include "message/envelope.h"

struct source {
    struct pending_message message;
    struct weight weight;
    bool damaged;
    uint8_t part_number; /* 0 until sources_part_number has read it */
    struct source *next_removed;
    UT_hash_handle hh;
    uint8_t bytes[];
};

struct sources {
    struct source *cache; /* oldest first */
    size_t cached_bytes;
    struct source *removed;
    struct tally depth;
    struct tally unroutable;
    struct tally newest;
    struct message_id oldest; /* no source precedes it */
};

void sources_init(struct sources *sources);
void sources_free(struct sources *sources);
void sources_end_step(struct sources *sources);

/* Makes sources_find answer for these ids. A damaged source is listed for quarantine. */
void sources_load(struct coordinator *coordinator, struct message_ids ids);

/* NULL if the message is not pending, or is damaged. */
const struct source *sources_find(const struct coordinator *coordinator, struct message_id id);
bool sources_contain(const struct coordinator *coordinator, struct message_id id);

struct envelope source_envelope(const struct source *source);

/* Of a loaded part. Each new part of a group asks for all the others', so it is decoded once. */
uint8_t sources_part_number(struct coordinator *coordinator, struct message_id id);

void sources_admit(struct coordinator *coordinator, const struct pending_message *message,
                   const struct envelope *envelope);

/* `was_unroutable` is the place that it leaves; the source need not be loaded. */
void sources_defer(struct coordinator *coordinator, struct message_id id, bool was_unroutable,
                   struct pending_place place);

/* Of a loaded source. */
void sources_set_expiry(struct coordinator *coordinator, struct message_id id, int64_t expires_at);

/* Completes, or quarantines if it is damaged, a loaded source. Does nothing if there is none. */
void sources_remove(struct coordinator *coordinator, struct message_id id);
