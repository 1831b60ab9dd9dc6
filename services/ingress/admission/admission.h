/*
 * The one way into the store, for every dialect: validation, the login's limits, ids, and batches.
 *
 * Messages gather while Admit calls are out and leave together in the next, logins taking turns. A
 * call that gets no answer is repeated for 4 s, which is safe as admission is idempotent by id.
 * Every message has its result within 5 s, but for a fan-out that goes in slices, which may take as
 * long as the store keeps answering. Each login has a share of what may wait.
 */
#pragma once

#include "base/buffer.h"
#include "ingress/admission/refusal.h"
#include "message/envelope.h"

struct admission;
struct callback_guard;
struct credential;
struct rpc_client;
struct login_states;

struct admission_result {
    uint32_t tag;
    const struct refusal *refusal; /* NULL if the store has committed the message */
    struct message_id id;          /* to acknowledge; a repeated part gets its first copy's */
};

/* Called from the loop, never inside admission_submit. It may submit and forget. */
typedef void admission_done(void *context, const struct admission_result *result);

/* Likewise. One of `result`, which is OK or CONFLICT, and `refusal` is set, for the call only. */
typedef void admission_key_done(void *context, const struct rpc_key_result *result,
                                const struct refusal *refusal);

struct submission {
    const struct credential *credential; /* used only during admission_submit */

    /*
     * The dialect fills in what the client said, and `accepted_at`, from which it counted the
     * client's intervals. Admission sets `login`, gives an unset `account` its default,
     * and lowers `priority` to the login's highest.
     */
    struct envelope *envelopes;
    size_t count;

    /*
     * Either the envelopes differ only in `to`, and need not be committed together. Or else each
     * has passed admission_prepare, and `prepared_parts` is their sum.
     */
    bool is_fan_out;
    size_t prepared_parts;

    int64_t hold; /* for a part: how long its group waits for the others; see Admission.hold */

    admission_done *done; /* once for each envelope */
    void *context;
    uint32_t tag; /* of the first envelope's result; the next has tag + 1 */

    /* Optional. It is copied, and given its `first` and `count`; `key_done` follows every `done`.
     */
    const struct rpc_idempotency_key *key;
    admission_key_done *key_done;
};

struct admission *admission_create(struct rpc_client *store, struct login_states *logins,
                                   struct callback_guard *callbacks);

/* Drops what waits, without results. Call it before the store's client goes. Takes NULL. */
void admission_destroy(struct admission *admission);

/* Completes and validates one envelope ahead of admission_submit, so that it can fail alone. */
MUST_CHECK bool admission_prepare(struct admission *admission, const struct credential *credential,
                                  struct envelope *envelope, size_t *parts,
                                  struct refusal *refusal);

/* Copies and queues all of the envelopes, or refuses them all and never calls `done`. */
MUST_CHECK bool admission_submit(struct admission *admission, const struct submission *submission,
                                 struct refusal *refusal);

/* The client has left: its messages go on, but no more results are given to `context`. */
void admission_forget(struct admission *admission, const void *context);

/* Refuses from now on, and calls `drained`, perhaps at once, when every result has been given. */
void admission_stop(struct admission *admission, void (*drained)(void *context), void *context);

void admission_write_metrics(const struct admission *admission, struct buffer *out);
