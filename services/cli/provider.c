#include "cli/commands.h"
#include "cli/store.h"
#include "command/report.h"

#include <stdio.h>

/* A provider that has left the configuration may still have work, or a pause. */
static bool is_known(const struct store *store, const struct rpc_describe_response *description,
                     struct bytes name)
{
    EACH(instance, store->config->instances) {
        if (instance->type == INSTANCE_SMPP_CLIENT && bytes_is(name, instance->name))
            return true;
    }
    EACH(link, description->links) {
        if (bytes_equal(name, link->provider))
            return true;
    }
    return false;
}

static bool set_paused(struct store *store, const struct rpc_pause_providers_request *request,
                       struct error *error)
{
    struct rpc_empty empty = {0};
    struct rpc_describe_response description;
    if (!store_call(store, RPC_METHOD_DESCRIBE, &empty, &description, error))
        return false;
    EACH(name, request->providers) {
        if (!is_known(store, &description, *name))
            return FAIL(error, ERROR_NOT_FOUND, "there is no provider named %.*s",
                        BYTES_ARGUMENTS(*name));
    }
    return store_call(store, RPC_METHOD_PAUSE_PROVIDERS, request, &empty, error);
}

/* The command lifts only its own pause. */
static bool check_resumed(const struct store *store,
                          const struct rpc_pause_providers_request *request, struct error *error)
{
    EACH(name, request->providers) {
        const struct instance *instance = instance_find(store->config->instances, *name);
        if (instance == NULL || !instance->enabled || instance->paused)
            return FAIL(
                error, ERROR_CONFLICT,
                "the pause is lifted, but %.*s will still send nothing, as smsg.properties %s",
                BYTES_ARGUMENTS(*name),
                instance && instance->enabled ? "pauses it too" : "does not enable it");
    }
    return true;
}

static void print_result(const struct rpc_pause_providers_request *request, bool json)
{
    json_t *names = json_array();
    EACH(name, request->providers) {
        json_array_append_new(names, report_text(*name));
        if (!json)
            printf("%.*s is %s\n", BYTES_ARGUMENTS(*name), request->paused ? "paused" : "resumed");
    }
    if (json)
        report_print(json_pack("{sO sb}", "providers", names, "paused", request->paused));
    json_decref(names);
}

static enum exit_status operate(const struct invocation *invocation)
{
    struct error error;
    const char *action = invocation->operands[0];
    struct rpc_pause_providers_request request = {.paused = strcmp(action, "pause") == 0};
    if (!request.paused && strcmp(action, "resume") != 0) {
        error_set(&error, ERROR_INVALID, "the action must be pause or resume");
        return command_fail(invocation, &error);
    }

    struct arena arena = {0};
    for (char **name = invocation->operands + 1; *name != NULL; name++)
        *ARRAY_ADD(&arena, request.providers) = bytes_of(*name);
    struct store store;
    bool done = store_open(&store, invocation->directory, &error) &&
                set_paused(&store, &request, &error) &&
                (request.paused || check_resumed(&store, &request, &error));
    if (done)
        print_result(&request, invocation->json);
    store_close(&store);
    arena_free(&arena);
    return done ? EXIT_DONE : command_fail(invocation, &error);
}

const struct command provider_command = {
    .name = "provider",
    .summary = "Pause or resume sending to providers; their messages wait meanwhile",
    .operands = "pause|resume NAME...",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .reports = true,
    .run = operate,
};
