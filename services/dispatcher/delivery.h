/*
 * A deliver_sm or data_sm that awaits our response. It is acknowledged only after the store has
 * committed it. If that takes too long, the provider is told to try again later.
 */
#pragma once

#include "dispatcher/binds.h"
#include "dispatcher/statistics.h"

enum {
    MOST_UNCOMMITTED_DELIVERIES = 20000 /* of each kind */
};

struct delivery {
    uint64_t connection;
    uint32_t command;
    uint32_t sequence;
    int64_t answer_by; /* monotonic */
};

struct delivery delivery_of(uint64_t connection, const struct smpp_pdu *request);

void delivery_respond(struct delivery delivery, uint32_t status, struct binds *binds);

/* Responds as the store's result demands, and counts a refusal that asks for a repeat. */
void delivery_answer(struct delivery delivery, enum rpc_result result, struct binds *binds,
                     struct statistics *statistics);
