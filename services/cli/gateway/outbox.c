#include "cli/commands.h"
#include "cli/store.h"
#include "command/progress.h"
#include "command/report.h"

#include <stdio.h>

/* A page for each call, so that the store serves its traffic in between. */
static bool replay(struct store *store, size_t *replayed, struct error *error)
{
    struct rpc_replay_outbox_response response = {.more = true};
    struct progress progress = {0};
    while (response.more) {
        struct rpc_replay_outbox_request request = {.mark = response.mark};
        if (!store_call(store, RPC_METHOD_REPLAY_OUTBOX, &request, &response, error)) {
            if (*replayed > 0)
                error_prefix(error, "it stopped after %zu events, and is safe to run again",
                             *replayed);
            return false;
        }
        *replayed += response.replayed;
        if (progress_is_due(&progress))
            progress_show(&progress, "replayed %zu events so far", *replayed);
    }
    return true;
}

static enum exit_status operate(const struct invocation *invocation)
{
    struct error error;
    if (strcmp(invocation->operands[0], "replay") != 0) {
        error_set(&error, ERROR_INVALID, "the action must be replay");
        return command_fail(invocation, &error);
    }

    struct store store;
    size_t replayed = 0;
    bool done =
        store_open(&store, invocation->directory, &error) && replay(&store, &replayed, &error);
    store_close(&store);
    if (!done)
        return command_fail(invocation, &error);
    if (invocation->json)
        report_print(json_pack("{sI}", "replayed", (json_int_t)replayed));
    else
        printf("%zu %s due again\n", replayed, replayed == 1 ? "event is" : "events are");
    return EXIT_DONE;
}

const struct command outbox_command = {
    .name = "outbox",
    .summary = "Try again the callbacks and inbound messages that were given up",
    .operands = "replay",
    .least_operands = 1,
    .most_operands = 1,
    .reports = true,
    .run = operate,
};
