#include "operator/drain.h"
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/store.h"
#include "command/interruption.h"
#include "command/progress.h"
#include "command/report.h"

#include <stdio.h>

enum {
    OPTION_TIMEOUT,
    OPTION_CANCEL,
};

#define POLL_INTERVAL (SECOND / 4)

struct drain {
    struct store store;
    int64_t deadline;
    struct rpc_describe_response state;
    struct progress progress;
};

static bool set_draining(struct drain *drain, bool draining, struct error *error)
{
    struct rpc_empty empty;
    return store_call(&drain->store, RPC_METHOD_DRAIN,
                      &(struct rpc_drain_request){.draining = draining}, &empty, error);
}

/* A store that restarts admits again, so it is told again. */
static bool is_drained(struct drain *drain)
{
    struct error error;
    const struct rpc_describe_response *state = &drain->state;
    if (!store_describe(&drain->store, &drain->state, &error) ||
        (!state->draining && !set_draining(drain, true, &error))) {
        progress_show(&drain->progress, "%s", error.text);
        return false;
    }
    if (!drain_is_under_way(state))
        return false;
    if (drain_count_outstanding(state) == 0)
        return true;
    struct buffer line = {0};
    drain_explain(state, drain->store.config->instances, &line);
    progress_show(&drain->progress, "%s", buffer_string(&line));
    buffer_free(&line);
    return false;
}

/* A drain that is given up must not leave the gateway refusing messages. */
static bool give_up(struct drain *drain, const char *reason, struct error *error)
{
    if (set_draining(drain, false, error))
        return FAIL(error, ERROR_TIMEOUT, "%s with work outstanding; admission is open again",
                    reason);
    error_prefix(error, "%s; admission may still be closed, so run `sendium drain --cancel`",
                 reason);
    return false;
}

static bool run_drain(struct drain *drain, struct error *error)
{
    if (!set_draining(drain, true, error))
        return false;
    progress_show(&drain->progress, "admission is closed; Ctrl-C opens it again");
    while (!is_drained(drain)) {
        if (interruption_await(POLL_INTERVAL))
            return give_up(drain, "interrupted", error);
        if (clock_monotonic() >= drain->deadline)
            return give_up(drain, "timed out", error);
    }
    return true;
}

static enum exit_status drain_store(const struct invocation *invocation)
{
    struct error error;
    long timeout = 0;
    if (!command_number(invocation, OPTION_TIMEOUT, 1, 365 * DAY / SECOND, &timeout, &error))
        return command_fail(invocation, &error);

    struct drain drain = {.deadline = timeout > 0 ? clock_monotonic() + timeout * SECOND : NEVER};
    interruption_defer();

    bool cancel = invocation->values[OPTION_CANCEL] != NULL;
    bool done = store_open(&drain.store, invocation->directory, &error) &&
                (cancel ? set_draining(&drain, false, &error) : run_drain(&drain, &error));
    store_close(&drain.store);
    if (invocation->json)
        report_print(json_pack("{sb}", cancel ? "cancelled" : "drained", done));
    else if (done)
        puts(cancel ? "admission is open"
                    : "nothing is outstanding; admission stays closed until a restart or "
                      "`sendium drain --cancel`");
    return done ? EXIT_DONE : command_fail(invocation, &error);
}

const struct command drain_command = {
    .name = "drain",
    .summary = "Stop admission and wait until nothing is outstanding",
    .options =
        {
            [OPTION_TIMEOUT] = {.name = "timeout",
                                .value = "SECONDS",
                                .help = "give up after this long, and admit again"},
            [OPTION_CANCEL] = {.name = "cancel", .help = "open admission again"},
        },
    .reports = true,
    .run = drain_store,
};
