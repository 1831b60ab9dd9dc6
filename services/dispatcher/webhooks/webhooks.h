/*
 * Calls the URLs that wait in the outbox: senders' receipts and inbound messages.
 *
 * An event is delivered at least once. A status from 200 to 299 settles it; after any other end it
 * returns to the outbox with a growing delay, so nothing waits for a retry in this process.
 */
#pragma once

#include "accounts/credentials.h"
#include "config/config.h"
#include "rpc/client.h"

struct webhooks;

/*
 * Starts claiming. It takes over `credentials`, and keeps no pointer into `holder` or `config`;
 * `store` must outlive the result.
 */
struct webhooks *webhooks_create(struct rpc_client *store, const char *holder,
                                 const struct config *config, struct credentials *credentials);

/* Takes over `credentials`. Its keys and the providers' URLs hold for every attempt from now on. */
void webhooks_reload(struct webhooks *webhooks, const struct config *config,
                     struct credentials *credentials);

/*
 * Claims no more, and gives the calls that are out up to `grace` for their answers. Once all are
 * reported it calls `stopped`, from the loop.
 */
void webhooks_stop(struct webhooks *webhooks, int64_t grace, void (*stopped)(void *context),
                   void *context);

void webhooks_metrics(const struct webhooks *webhooks, struct buffer *out);

/* At any time: what was not settled is claimed again later. NULL is allowed. */
void webhooks_destroy(struct webhooks *webhooks);
