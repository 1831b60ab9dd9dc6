/*
 * Room, in bytes, in the backend of pending: the disk above its reserve, or the memory limit.
 *
 * A message that has ended needs more room than one that waits: an outbox item for each callback
 * and, on a disk, a status. That room is promised when the message is admitted, and counts as taken
 * until its status is finished. Finished statuses are evicted when the room is wanted.
 */
#pragma once

#include "common/tally.h"
#include "message/envelope.h"

struct step;

enum {
    DISK_PAGE = 4096,
    HANDOFF_SIZE = 96,
};

/* What a message or a status weighs. The same envelope always gives the same figures. */
struct weight {
    int64_t taken;
    int64_t promised;
    int64_t places; /* of sendium.dlr.capacity, for its status and then for its callbacks */
};

struct room {
    struct tally promised_to_messages;
    struct tally promised_to_statuses;
    bool is_measured; /* in this step */
    int64_t measured;
};

void room_init(struct room *room);
void room_free(struct room *room);

int64_t room_weigh_record(const struct step *step, size_t size);
struct weight room_weigh_message(const struct step *step, const struct envelope *envelope,
                                 size_t encoded_size);
struct weight room_weigh_status(const struct step *step, const struct envelope *summary,
                                size_t encoded_size);

/* Counts bytes that this step is about to store, so that the backend need not be asked again. */
void room_take(struct step *step, int64_t bytes);

/* Whether statuses and the outbox are on the same disk. */
bool room_ends_on_disk(const struct step *step);

/* What the backend has left, promises aside. It is asked once in a step. */
int64_t room_measure(struct step *step);
