/* The answer to POST /v1/messages. Equal outcomes always give the same bytes. */
#pragma once

#include "http/server.h"
#include "ingress/admission/refusal.h"
#include "protocol/protocol.h"

/* What became of a request's messages. It lives in the request's arena. */
struct outcome {
    bool is_batch;
    bool is_repeat;
    size_t count;
    struct rpc_ingress_verdict *verdicts; /* ingress's own, for each message */

    /* For each message, NULL or its unknown field: the client's word, which no verdict may keep. */
    const char **unknown_names;

    /* The store's, for each message whose verdict lets it pass. */
    struct stored {
        struct message_id id;
        const struct refusal *refusal;
    } * stored;
};

/* Each ends the request. */
void answer_outcome(struct http_request *request, const struct outcome *outcome);
void answer_refusal(struct http_request *request, const struct refusal *refusal);
