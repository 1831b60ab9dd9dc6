/* From an event in the outbox to the HTTP call that tells of it, in its sender's dialect. No I/O.
 */
#pragma once

#include "config/credentials.h"
#include "http/client.h"
#include "protocol/protocol.h"

/* The memory behind a call. Start from a zeroed struct, and reuse it. */
struct webhook_request {
    struct pair_list system_ids;     /* by provider, for %o; the owner sets and keeps them */
    struct credentials *credentials; /* for signing JSON callbacks; likewise */
    struct arena arena;
    struct buffer url;
    struct buffer body;
    struct buffer text;
};

/* Sets all of `call` but its timeouts, until the next build. Fails on an unreadable envelope. */
MUST_CHECK bool webhook_request_build(struct webhook_request *request,
                                      const struct rpc_outbox_item *item, int64_t now,
                                      struct http_call *call, struct error *error);

void webhook_request_free(struct webhook_request *request);
