/*
 * The providers and pools that an operator names, held against the configuration. One that has left
 * it may still have work or a pause, so the store's description counts too.
 */
#pragma once

#include "config/instance.h"
#include "protocol/protocol.h"

/* If the configuration has that provider or pool, gives it the store's spelling and is true. */
bool names_resolve_queue(struct bytes *name, struct instance_list instances);

/* For a name that the configuration lacks. Fails unless the store knows it. */
MUST_CHECK bool names_check_former_queue(struct bytes name,
                                         const struct rpc_describe_response *description,
                                         struct error *error);

/* Resolves `to`, if it is set. Fails unless that is another provider, and is enabled. */
MUST_CHECK bool names_resolve_target(struct rpc_queue_request *request,
                                     struct instance_list instances, struct error *error);

/* Fails for a provider that neither the configuration nor the store knows. */
MUST_CHECK bool names_check_providers(const struct rpc_pause_providers_request *request,
                                      struct instance_list instances,
                                      const struct rpc_describe_response *description,
                                      struct error *error);

/* Resuming lifts only the store's pause. Fails if the configuration holds a provider too. */
MUST_CHECK bool names_check_resumed(const struct rpc_pause_providers_request *request,
                                    struct instance_list instances, struct error *error);
