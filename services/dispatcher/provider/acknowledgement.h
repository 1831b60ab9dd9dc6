/*
 * A receipt or an inbound message that awaits our word. It is acknowledged only after the store has
 * committed it. If that takes too long, the provider is told to try again later.
 */
#pragma once

#include "provider/statistics.h"
#include "transports/transport.h"

enum {
    MOST_UNCOMMITTED_DELIVERIES = 20000 /* of each kind */
};

struct delivery {
    struct delivery_key key;
    int64_t answer_by; /* monotonic */
};

struct delivery delivery_of(struct delivery_key key);

/* Responds as the store's result demands, and counts a refusal that asks for a repeat. */
void delivery_answer(struct delivery delivery, enum rpc_result result, struct transport *transport,
                     struct statistics *statistics);
