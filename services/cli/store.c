#include "cli/store.h"

#include "base/clock.h"
#include "config/data_directory.h"
#include "rpc/client.h"

#include <stdio.h>

enum {
    CALL_TIMEOUT = 10 * SECOND,
};

bool store_open(struct store *store, const char *directory, struct error *error)
{
    struct problems problems = {0};
    *store = (struct store){.config = config_inspect(directory, &problems)};
    bool usable = problems_check(&problems, error);
    if (!usable && problems.error_count == store->config->instance_errors) {
        (void)fprintf(stderr, "warning: the services cannot load this configuration: %s\n",
                      error->text);
        usable = true;
    }
    problems_free(&problems);
    data_directory_follow(store->config);
    return usable;
}

void store_close(struct store *store)
{
    config_free(store->config);
    arena_free(&store->arena);
}

static void explain_absence(struct store *store, struct error *error)
{
    const struct config *config = store->config;
    const char *elsewhere =
        config->paths.socket_is_in_data ? data_directory_elsewhere(config, &store->arena) : NULL;
    if (elsewhere != NULL)
        error_prefix(error,
                     "the gateway is not running in %s; if it runs in %s, where it has been, set "
                     "sendium.storage.file.path to that",
                     config->settings.storage.path, elsewhere);
    else if (config->paths.socket_is_in_data && config->paths.relative_data != NULL)
        error_prefix(error, "the gateway is not running, or not ready, or has another working "
                            "directory, on which sendium.storage.file.path depends");
    else
        error_prefix(error, "the gateway is not running, or not ready");
}

bool store_call(struct store *store, enum rpc_method method, const void *request, void *response,
                struct error *error)
{
    struct rpc_endpoint endpoint = rpc_endpoint_of(&store->config->settings.rpc);
    arena_reset(&store->arena);
    if (rpc_call_blocking(&endpoint, method, request, CALL_TIMEOUT, response, &store->arena, error))
        return true;
    if (error->kind == ERROR_UNAVAILABLE)
        explain_absence(store, error);
    return false;
}

bool store_describe(struct store *store, struct rpc_describe_response *description,
                    struct error *error)
{
    return store_call(store, RPC_METHOD_DESCRIBE, &(struct rpc_empty){0}, description, error);
}

bool store_check_result(enum rpc_result result, struct bytes reason, struct error *error)
{
    return result == RPC_RESULT_OK ||
           FAIL(error, protocol_error_kind_of(result), "%.*s", BYTES_ARGUMENTS(reason));
}
