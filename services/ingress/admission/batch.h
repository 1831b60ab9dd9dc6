/* One Admit request, and those who wait for its results. It does no I/O. */
#pragma once

#include "ingress/admission/metrics.h"
#include "ingress/admission/ticket.h"

struct waiter {
    admission_done *done; /* NULL once forgotten */
    void *context;
    struct login_state *login;
    int64_t since; /* monotonic microseconds */
    uint32_t tag;
    uint8_t origin;
};

struct key_waiter {
    admission_key_done *done; /* NULL once forgotten */
    void *context;
    struct login_state *login;
};

/* A zeroed struct is an empty batch. */
struct batch {
    struct arena arena;
    struct rpc_admit_request request;
    ARRAY(struct waiter) waiters;         /* one for each admission */
    ARRAY(struct key_waiter) key_waiters; /* and for each key */
    size_t bytes;

    /*
     * The messages that a client would send as new ones after a refusal. Those under a key and the
     * parts of a group are not among them: the store acknowledges their repeats with these very
     * ids.
     */
    ARRAY(struct message_id) withdrawable;
};

void batch_free(struct batch *batch);

/* Gives the slice's envelopes their ids, and adds them. `scratch` is overwritten. */
void batch_add(struct batch *batch, struct slice slice, struct message_id_generator *ids,
               struct buffer *scratch);

/* Adds only the slice's waiters, for a batch that is to be refused without a call. */
void batch_add_waiters(struct batch *batch, struct slice slice);

/* Whether the response, which may be NULL, has a result for everything. */
bool batch_is_answered_by(const struct batch *batch, const struct rpc_admit_response *response);

/* Both give every waiter its result. */
void batch_answer(const struct batch *batch, const struct rpc_admit_response *response,
                  struct admission_metrics *metrics);
void batch_refuse(const struct batch *batch, struct refusal *refusal,
                  struct admission_metrics *metrics);

/* See admission_forget. It may be called while the results are given. */
void batch_forget(struct batch *batch, const void *context);
