#include "cli/commands.h"
#include "cli/store.h"
#include "command/report.h"
#include "operator/names.h"

#include <stdio.h>

static bool set_paused(struct store *store, const struct rpc_pause_providers_request *request,
                       struct error *error)
{
    struct instance_list instances = store->config->instances;
    struct rpc_empty empty;
    struct rpc_describe_response description;
    return store_describe(store, &description, error) &&
           names_check_providers(request, instances, &description, error) &&
           store_call(store, RPC_METHOD_PAUSE_PROVIDERS, request, &empty, error) &&
           (request->paused || names_check_resumed(request, instances, error));
}

static void print_result(const struct rpc_pause_providers_request *request, bool json)
{
    json_t *names = json_array();
    EACH(name, request->providers) {
        json_array_append_new(names, json_text(*name));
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
    bool done =
        store_open(&store, invocation->directory, &error) && set_paused(&store, &request, &error);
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
