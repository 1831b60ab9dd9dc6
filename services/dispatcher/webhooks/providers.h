/*
 * What the webhooks need of each provider's configuration. An inbound message is stored without a
 * URL, and goes to the one that its provider has at each attempt. A provider that is switched off,
 * or that another dispatcher serves, still gives its messages a place.
 */
#pragma once

#include "config/instance.h"
#include "protocol/protocol.h"

struct webhook_provider {
    struct bytes name;
    struct bytes system_id;
    struct bytes url; /* empty if it has none */
    enum forward_format format;
    bool moved; /* the store has yet to hear that the URL is new */
};

/* It owns copies of all that it needs. A zeroed one is empty. */
struct webhook_providers {
    struct arena arena;
    ARRAY(struct webhook_provider) list;
};

/* Returns whether any provider's URL is now another. */
bool webhook_providers_load(struct webhook_providers *providers, struct instance_list instances);
void webhook_providers_free(struct webhook_providers *providers);

/* One that is not configured has nothing but its name. */
struct webhook_provider webhook_providers_find(const struct webhook_providers *providers,
                                               struct bytes name);

/* Asks for the inbound messages that have a place. The request then points into `providers`. */
void webhook_providers_ask(const struct webhook_providers *providers,
                           struct rpc_claim_outbox_request *request, struct arena *arena);

/* The store has answered such a request. */
void webhook_providers_heard(struct webhook_providers *providers);
