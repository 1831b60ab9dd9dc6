/*
 * One provider: takes its lease, binds, claims its work, sends it and reports what became of it.
 *
 * It binds once it has the lease, and stays bound while the store is away, but then begins no new
 * message. Work whose outcome is not committed stays held, so it is never sent again from here.
 */
#pragma once

#include "config/instance.h"
#include "dispatcher/statistics.h"
#include "rpc/client.h"

struct provider;

/* What all providers share. It outlives them. */
struct provider_host {
    struct rpc_client *client;
    const char *holder;
    struct message_id_source ids;
    struct routing *filters; /* the providers' own */
    /* Follows provider_stop, from the loop. It may free the provider. */
    void (*stopped)(struct provider_host *host, struct provider *provider);
};

/* Both copy what they need of the instance. */
struct provider *provider_start(struct provider_host *host, const struct instance *instance);
void provider_reconfigure(struct provider *provider, const struct instance *instance);

/*
 * Finishes the messages that have begun, reports them, returns the rest and unbinds.
 * A message that cannot be finished `within` that time is returned with its accepted parts.
 */
void provider_stop(struct provider *provider, int64_t within);

/* At any time. What is unfinished goes back to its queue when the lease ends. */
void provider_free(struct provider *provider);

struct statistics *provider_statistics(struct provider *provider);
