/* Claiming due work from a queue, for a dispatcher or for a router that transfers it. */
#pragma once

#include "routed_work/queues.h"
#include "stages/stages.h"

/* Work that was taken, with the envelope to send. */
struct taken {
    struct work work;
    struct bytes envelope;
    int64_t expires_at;
    bool in_doubt;
};

/* A poll's growing answer. */
struct taking {
    const struct session *holder;
    size_t limit;
    size_t bytes;
    ARRAY(struct taken) taken; /* valid for the step */
};

static inline bool taking_is_full(const struct taking *taking, size_t most_bytes)
{
    return taking->taken.count >= taking->limit || taking->bytes >= most_bytes;
}

/* Claims the work that is due in one lane, until `taking` is full. */
void take_work(struct stages *stages, struct queue *queue, uint8_t priority, struct taking *taking);
