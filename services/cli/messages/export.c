/*
 * A page is asked for only when the last has been written, so a slow reader holds up nothing but
 * this command, and the store does one page of work between two batches of traffic.
 */
#include "operator/export.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/store.h"
#include "command/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define PATIENCE (30 * SECOND) /* with a store that restarts */

enum {
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_LOGIN,
    OPTION_RECIPIENT,
};

enum {
    RETRY_MICROSECONDS = 250 * 1000,
};

struct exporter {
    struct store store;
    struct export_job job;
    struct progress progress;
    bool reader_left;
};

/* Options */

static bool read_time(const struct invocation *invocation, size_t option, int64_t now,
                      int64_t *instant, struct error *error)
{
    struct bytes text = bytes_of(invocation->values[option]);
    int64_t ago;
    if (text.data == NULL || clock_parse(text, instant))
        return true;
    if (!duration_parse(text, &ago))
        return FAIL(error, ERROR_INVALID,
                    "--%s must be a date (2025-01-31), a time with its zone "
                    "(2025-01-31T09:30:00Z) or how long ago (90m, 7d)",
                    invocation->command->options[option].name);
    *instant = now - ago;
    return true;
}

/* An empty filter is most likely a script's unset variable, and must not mean everybody's. */
static bool read_filter(const struct invocation *invocation, size_t option, struct bytes *filter,
                        struct error *error)
{
    *filter = bytes_of(invocation->values[option]);
    return filter->data == NULL || filter->size > 0 ||
           FAIL(error, ERROR_INVALID, "--%s is empty", invocation->command->options[option].name);
}

static bool read_options(const struct invocation *invocation, int64_t now,
                         struct rpc_list_finished_request *request, struct error *error)
{
    *request = (struct rpc_list_finished_request){.after.at = INT64_MIN, .before = NEVER};
    return read_time(invocation, OPTION_SINCE, now, &request->after.at, error) &&
           read_time(invocation, OPTION_UNTIL, now, &request->before, error) &&
           read_filter(invocation, OPTION_LOGIN, &request->login, error) &&
           read_filter(invocation, OPTION_RECIPIENT, &request->recipient, error) &&
           (request->after.at < request->before ||
            FAIL(error, ERROR_INVALID, "--since must be earlier than --until"));
}

/* Pages */

/* The cursor is all the state there is, so an export that has begun outlasts a restart. */
static bool fetch_page(struct exporter *exporter, struct rpc_list_finished_response *page,
                       struct error *error)
{
    int64_t deadline = clock_monotonic() + PATIENCE;
    while (!store_call(&exporter->store, RPC_METHOD_LIST_FINISHED, &exporter->job.request, page,
                       error)) {
        if (exporter->job.examined == 0)
            return false;
        if ((error->kind != ERROR_UNAVAILABLE && error->kind != ERROR_TIMEOUT) ||
            clock_monotonic() >= deadline) {
            error_prefix(error, "the export is incomplete from %s on",
                         clock_format(exporter->job.request.after.at).text);
            return false;
        }
        progress_show(&exporter->progress, "waiting for the stage-store");
        usleep(RETRY_MICROSECONDS);
    }
    export_add(&exporter->job, page);
    return true;
}

/* A reader such as `head` leaves when it has what it wants, which is no failure. */
static bool write_rows(struct exporter *exporter, struct error *error)
{
    if (!file_write_all(STDOUT_FILENO, buffer_bytes(&exporter->job.out))) {
        exporter->reader_left = errno == EPIPE;
        return exporter->reader_left ||
               FAIL(error, ERROR_UNAVAILABLE, "cannot write the export: %s", strerror(errno));
    }
    buffer_clear(&exporter->job.out);
    return true;
}

static bool stream(struct exporter *exporter, struct error *error)
{
    for (struct rpc_list_finished_response page = {.more = true}; page.more;) {
        if (progress_is_due(&exporter->progress))
            progress_show(&exporter->progress,
                          "exported %" PRIu64 " of %" PRIu64 " examined, up to %s",
                          exporter->job.exported, exporter->job.examined,
                          clock_format(exporter->job.request.after.at).text);
        if (!fetch_page(exporter, &page, error) || !write_rows(exporter, error))
            return false;
        if (exporter->reader_left)
            return true;
    }
    progress_show(&exporter->progress, "exported %" PRIu64 " message%s", exporter->job.exported,
                  exporter->job.exported == 1 ? "" : "s");
    return export_check_pages(&exporter->job, error);
}

static void warn_of_retention(const struct exporter *exporter, int64_t now)
{
    int64_t kept_since = now - exporter->store.config->settings.dlr.retention;
    if (export_reaches_before(&exporter->job, kept_since))
        (void)fprintf(stderr,
                      "warning: statuses are kept only for sendium.dlr.retention, so the export "
                      "lacks whatever finished before %s\n",
                      clock_format(kept_since).text);
}

static enum exit_status export_finished(const struct invocation *invocation)
{
    (void)signal(SIGPIPE, SIG_IGN);
    struct error error;
    struct rpc_list_finished_request asked;
    int64_t now = clock_now();
    if (!read_options(invocation, now, &asked, &error))
        return command_fail(invocation, &error);

    struct exporter exporter = {.job = export_begin(&asked, invocation->json)};
    bool done = store_open(&exporter.store, invocation->directory, &error) &&
                stream(&exporter, &error) && export_check_range(&exporter.job, &error);
    if (done)
        warn_of_retention(&exporter, now);
    store_close(&exporter.store);
    buffer_free(&exporter.job.out);
    return done ? EXIT_DONE : command_fail(invocation, &error);
}

const struct command export_command = {
    .name = "export",
    .summary = "Stream finished messages, without their texts, as CSV or JSON lines",
    .options =
        {
            [OPTION_SINCE] = {"since", "TIME",
                              .help = "finished then or later: 2025-01-31, 2025-01-31T09:30Z, 24h"},
            [OPTION_UNTIL] = {"until", "TIME", .help = "finished before then"},
            [OPTION_LOGIN] = {"login", "NAME", .help = "sent by this login"},
            [OPTION_RECIPIENT] = {"recipient", "NUMBER", .help = "sent to this number"},
        },
    .reports = true,
    .run = export_finished,
};
