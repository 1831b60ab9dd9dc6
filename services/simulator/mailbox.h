/*
 * The receipts of one login. Each waits until it is due and one of the login's receiving binds has
 * room, and is sent again if that bind ends, or times out, without an answer.
 */
#pragma once

#include "base/collections.h"
#include "smpp-socket/connection.h"

struct stored_address {
    char text[21];
    uint8_t ton;
    uint8_t npi;
};

/* A submitted message, from its arrival until its receipt is answered. */
struct submission {
    uint64_t id;
    int64_t due; /* of the response and then of the receipt, by the loop's clock */
    int64_t submitted_at;
    uint32_t command;
    uint32_t sequence;
    bool delivered;
    bool wants_receipt;
    struct stored_address source;
    struct stored_address destination;
    struct submission *prev, *next;
};

struct receiver {
    struct smpp_connection *connection;
    struct receiver *prev, *next;
};

struct mailbox {
    char *system_id;
    size_t bind_count;
    struct receiver *receivers;
    struct submission *waiting; /* earliest first */
    uv_timer_t timer;
    struct buffer scratch;
    UT_hash_handle hh;
};

struct id_text {
    char text[24];
};

struct id_text submission_id(const struct submission *submission);

struct mailbox *mailbox_new(uv_loop_t *loop, struct bytes system_id);

/* Drops the receipts that still wait. */
void mailbox_close(struct mailbox *mailbox);

/* Sends what it can. Each request's tag is its submission, which has then left `waiting`. */
void mailbox_deliver(struct mailbox *mailbox);
