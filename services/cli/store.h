/* A command's calls to the running stage-store. */
#pragma once

#include "config/config.h"
#include "protocol/method.h"

struct store {
    struct config *config;
    struct arena arena; /* holds the latest response */
};

/*
 * Reads the configuration to learn where the store listens. A fault in an instance only earns a
 * warning, as the gateway runs on without it. After any other, the address might be another
 * gateway's. Close it even after a failure.
 */
MUST_CHECK bool store_open(struct store *store, const char *directory, struct error *error);
void store_close(struct store *store);

/* What `response` points to lives until the next call. */
MUST_CHECK bool store_call(struct store *store, enum rpc_method method, const void *request,
                           void *response, struct error *error);

MUST_CHECK bool store_describe(struct store *store, struct rpc_describe_response *description,
                               struct error *error);

/* Turns the result for one item of a call into an error. */
MUST_CHECK bool store_check_result(enum rpc_result result, struct bytes reason,
                                   struct error *error);
