/*
 * Idempotency keys. Each is a note in pending, written in the step that admits its messages, that
 * holds what its request was answered. One step at a time decides, so of two requests that race
 * the later finds the note of the earlier.
 */
#pragma once

#include "pending/notes.h"
#include "stages/stages.h"

/* What the keys of one Admit call have come to so far. It starts zeroed. */
struct key_totals {
    size_t recalled;    /* bytes of earlier answers in the response */
    struct bytes party; /* of the last key that was kept */
    size_t uncounted;   /* messages of that party whose answers were written */
};

/* A key in an Admit call, and its share of the response. */
struct keyed_request {
    const struct rpc_idempotency_key *key;
    struct bytes party; /* whose messages it has, if it has any */
    struct rpc_key_result *result;
    struct rpc_admitted *admitted; /* `key->count` of them, with their ids set */
};

/* Whether the keys name admissions of the request, in order and none twice. */
MUST_CHECK bool idempotency_check(const struct rpc_admit_request *request, struct error *error);

/* The notes that must be loaded before idempotency_begin. */
struct note_keys idempotency_notes(struct stages *stages, const struct rpc_admit_request *request);

/* True if the request is new, and its messages are to be admitted. Else its results are set. */
MUST_CHECK bool idempotency_begin(struct stages *stages, struct call *call,
                                  struct keyed_request request, struct key_totals *totals);

/* Keeps the answer to a new request, if any of its messages was stored. */
void idempotency_keep(struct stages *stages, struct keyed_request request,
                      struct key_totals *totals);

/* After the call's last key. */
void idempotency_end(struct stages *stages, struct key_totals *totals);
