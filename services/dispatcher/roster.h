/* The providers that this dispatcher serves, kept in step with the configuration. */
#pragma once

#include "provider/provider.h"
#include "service/service.h"

/* The owner zeroes it and calls roster_start. */
struct roster {
    struct provider_host host;
    const struct service *service;
    struct roster_entry *entries;
    void (*stopped)(struct roster *roster); /* set once it is stopping */
};

/* Refuses providers that could never bind, such as one whose TLS authorities cannot be read. */
MUST_CHECK bool roster_validate(const struct config *config, struct error *error);

void roster_start(struct roster *roster, const struct service *service, struct rpc_client *client);

/* Starts the new providers, reconfigures the others, and stops those that are gone. */
void roster_apply(struct roster *roster, const struct config *config);

/* Calls `stopped` once every provider has, which may be at once. */
void roster_stop(struct roster *roster, void (*stopped)(struct roster *roster));

void roster_free(struct roster *roster);
void roster_write_metrics(struct roster *roster, struct buffer *out);
