/* The store's readiness, on its admin port and for the callers of Watch. */
#pragma once

#include "server/store.h"

/* Why calls cannot be served, or NULL. */
const char *readiness_outage(const struct store *store);

void store_readiness(void *state, struct health *health);

struct watchers *watchers_create(struct store *store);
void watchers_destroy(struct watchers *watchers);
void watchers_add(struct store *store, struct rpc_call *call);

/* Answers the watchers if what they would be told has changed. */
void watchers_update(struct store *store);
