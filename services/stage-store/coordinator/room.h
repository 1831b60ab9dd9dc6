/*
 * Room, in bytes, in the backend of pending: the disk above its reserve, or the memory limit.
 *
 * A message that has ended takes more than one that waits: an outbox item for each callback and, on
 * a disk, a status. That room is promised when the message is admitted, and counts as taken until
 * its status is finished. Finished statuses are evicted when the room is wanted.
 */
#pragma once

#include "coordinator/tally.h"
#include "message/envelope.h"

/* What a message or a status weighs. The same envelope always gives the same figures. */
struct weight {
    int64_t taken;
    int64_t promised;
    int64_t places; /* of sendium.dlr.capacity, for its status and then for its callbacks */
};

struct room {
    struct tally promised_to_messages;
    struct tally promised_to_statuses;
};

void room_init(struct room *room);
void room_free(struct room *room);

int64_t room_weigh_record(const struct coordinator *coordinator, size_t size);
struct weight room_weigh_message(const struct coordinator *coordinator,
                                 const struct envelope *envelope, size_t encoded_size);
struct weight room_weigh_status(const struct coordinator *coordinator,
                                const struct envelope *summary, size_t encoded_size);

/* What is neither taken nor promised. It may be negative. */
int64_t room_left(struct coordinator *coordinator);

/* Counts bytes that this step is about to store, so that the backend need not be asked again. */
void room_take(struct coordinator *coordinator, int64_t bytes);

/* Evicts finished statuses from a disk until `wanted` bytes are left, as far as one step may. */
void room_make(struct coordinator *coordinator, int64_t wanted);

/*
 * How many promised bytes a sweep may write in one step, as the log must hold them too. It is 0 if
 * another program has all but filled the disk, since a store whose commits fail cannot even drain.
 */
int64_t room_for_a_sweep(struct coordinator *coordinator);

/*
 * Whether no more work may be handed out: the disk is all but full, and callbacks are piling up on
 * it. Otherwise the backlog drains whatever the room, as that frees some.
 */
bool room_holds_back_work(struct coordinator *coordinator);

/* Drops promises that nothing is left to claim, such as those of damaged records. */
void room_settle(struct coordinator *coordinator);
