/* From an event in the outbox to the HTTP call that tells of it. No I/O. */
#pragma once

#include "accounts/credentials.h"
#include "formats/draft.h"
#include "http/client.h"
#include "message/envelope.h"
#include "webhooks/providers.h"

/* The memory behind a call. Start from a zeroed struct, and reuse it. */
struct webhook_request {
    struct webhook_providers providers; /* the owner sets and frees them */
    struct credentials *credentials;    /* for signing JSON callbacks; likewise */
    struct draft draft;
};

/* Sets the call's URL, body and headers, until the next build. `envelope` is the item's. */
void webhook_request_build(struct webhook_request *request, const struct rpc_outbox_item *item,
                           const struct envelope *envelope, int64_t now, struct http_call *call);

void webhook_request_free(struct webhook_request *request);
