#include "base/clock.h"
#include "cli/commands.h"
#include "cli/diagnosis.h"
#include "cli/store.h"
#include "command/interruption.h"
#include "command/progress.h"
#include "command/report.h"

#include <inttypes.h>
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

static uint64_t count_messages(const struct rpc_describe_response *state)
{
    return state->stages.count > 0 ? state->stages.items[0].depth : 0;
}

/* Names what will not end by itself. */
static void show_progress(struct drain *drain)
{
    const struct rpc_describe_response *state = &drain->state;
    struct buffer line = {0};
    buffer_format(&line,
                  "waiting for %" PRIu64 " messages, %" PRIu64 " receipts and %" PRIu64
                  " outbox items",
                  count_messages(state), state->awaited_receipts, state->outbox);
    if (state->unroutable > 0)
        buffer_format(&line, "; %" PRIu64 " messages have no route", state->unroutable);
    EACH(link, state->links) {
        if (link->paused || link->binds == 0)
            buffer_format(&line, "; %.*s is %s", BYTES_ARGUMENTS(link->provider),
                          link->paused ? "paused" : "not bound");
    }
    struct diagnosis diagnosis = {0};
    diagnose_applications(&diagnosis, state, drain->store.config->instances, &drain->store.arena);
    EACH(finding, diagnosis.findings)
        buffer_format(&line, "; %s", finding->text);
    progress_show(&drain->progress, "%s", buffer_string(&line));
    buffer_free(&line);
}

/* A store that restarts admits again, so it is told again. */
static bool is_drained(struct drain *drain)
{
    struct error error;
    const struct rpc_describe_response *state = &drain->state;
    if (!store_call(&drain->store, RPC_METHOD_DESCRIBE, &(struct rpc_empty){0}, &drain->state,
                    &error) ||
        (!state->draining && !set_draining(drain, true, &error))) {
        progress_show(&drain->progress, "%s", error.text);
        return false;
    }
    /* A store that cannot read its storage describes no stages, which is not an empty one. */
    if (!state->draining || state->stages.count == 0)
        return false;
    if (count_messages(state) + state->awaited_receipts + state->outbox == 0)
        return true;
    show_progress(drain);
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
