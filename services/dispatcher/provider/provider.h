/*
 * One provider: takes its lease, claims its work, sends it and reports what became of it.
 *
 * It opens its transport once it has the lease. That stays open while the store is away, but no new
 * message begins. Work whose outcome is not committed stays held, so it is not sent again from
 * here.
 */
#pragma once

#include "config/instance.h"
#include "provider/statistics.h"
#include "rpc/client.h"
#include "transports/transport.h"

struct provider;

/* What all providers share. It outlives them. */
struct provider_host {
    struct rpc_client *client;
    const char *holder;
    struct message_id_generator ids;
    struct routing *filters; /* the providers' own */
    /* Follows provider_stop, from the loop. It may free the provider. */
    void (*stopped)(struct provider_host *host, struct provider *provider);
};

/* Both copy what they need of the instance. */
struct provider *provider_start(struct provider_host *host, const struct instance *instance,
                                const struct transport_type *type);
void provider_reconfigure(struct provider *provider, const struct instance *instance);

/*
 * Finishes the messages that have begun, reports them, returns the rest and closes the transport.
 * A message that cannot be finished `within` that time is returned with its accepted parts.
 */
void provider_stop(struct provider *provider, int64_t within);

/* At any time. What is unfinished goes back to its queue when the lease ends. */
void provider_free(struct provider *provider);

struct statistics *provider_statistics(struct provider *provider);
