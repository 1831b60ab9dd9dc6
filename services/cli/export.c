/*
 * A page is asked for only when the last has been written, so a slow reader holds up nothing but
 * this command, and the store does one page of work between two batches of traffic.
 */
#include "base/clock.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/csv.h"
#include "cli/store.h"
#include "command/progress.h"
#include "command/report.h"
#include "history/history.h"
#include "json/append.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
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

enum column {
    COLUMN_ID,
    COLUMN_LOGIN,
    COLUMN_RECIPIENT,
    COLUMN_PROVIDER,
    COLUMN_PROVIDER_ID,
    COLUMN_PARTS,
    COLUMN_ACCEPTED_AT,
    COLUMN_SUBMITTED_AT,
    COLUMN_FINISHED_AT,
    COLUMN_STATUS,
    COLUMN_ERROR,
    COLUMN_COUNT,
};

static const char *const column_names[COLUMN_COUNT] = {
    [COLUMN_ID] = "id",
    [COLUMN_LOGIN] = "login",
    [COLUMN_RECIPIENT] = "recipient",
    [COLUMN_PROVIDER] = "provider",
    [COLUMN_PROVIDER_ID] = "provider_id",
    [COLUMN_PARTS] = "parts",
    [COLUMN_ACCEPTED_AT] = "accepted_at",
    [COLUMN_SUBMITTED_AT] = "submitted_at",
    [COLUMN_FINISHED_AT] = "finished_at",
    [COLUMN_STATUS] = "status",
    [COLUMN_ERROR] = "error",
};

struct exporter {
    struct store store;
    bool json;
    struct rpc_list_finished_request request;
    struct buffer out;
    struct progress progress;
    uint64_t examined;
    uint64_t exported;
    int64_t dropped_until; /* as it was before the first page */
    bool overtaken;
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

/* Rows */

static void append_csv(struct buffer *out, const struct bytes cells[COLUMN_COUNT])
{
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        csv_append_cell(out, cells[column]);
        buffer_append_u8(out, column + 1 < COLUMN_COUNT ? ',' : '\n');
    }
}

static void append_header(struct buffer *out)
{
    struct bytes cells[COLUMN_COUNT];
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        cells[column] = bytes_of(column_names[column]);
    append_csv(out, cells);
}

static void append_json(struct buffer *out, const struct bytes cells[COLUMN_COUNT], uint32_t parts)
{
    json_t *row = json_object();
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        json_t *value = column == COLUMN_PARTS   ? json_integer(parts)
                        : cells[column].size > 0 ? report_text(cells[column])
                                                 : json_null();
        json_object_set_new_nocheck(row, column_names[column], value);
    }
    buffer_append_json(out, row, 0);
    buffer_append_u8(out, '\n');
    json_decref(row);
}

static struct bytes time_cell(struct arena *arena, int64_t instant)
{
    return instant != 0 ? arena_copy(arena, bytes_of(clock_format(instant).text)) : BYTES("");
}

static void append_row(struct exporter *exporter, const struct rpc_finished *message)
{
    struct arena *arena = &exporter->store.arena;
    struct message_id_text id = message_id_format(message->id);
    const struct bytes cells[COLUMN_COUNT] = {
        [COLUMN_ID] = bytes_of(id.text),
        [COLUMN_LOGIN] = message->login,
        [COLUMN_RECIPIENT] = message->recipient,
        [COLUMN_PROVIDER] = message->provider,
        [COLUMN_PROVIDER_ID] = message->provider_id,
        [COLUMN_PARTS] = bytes_of(arena_format(arena, "%" PRIu32, message->parts)),
        [COLUMN_ACCEPTED_AT] = time_cell(arena, message->accepted_at),
        [COLUMN_SUBMITTED_AT] = time_cell(arena, message->sent_at),
        [COLUMN_FINISHED_AT] = time_cell(arena, message->finished_at),
        [COLUMN_STATUS] = bytes_of(progress_name(message->progress)),
        [COLUMN_ERROR] = message->error,
    };
    if (exporter->json)
        append_json(&exporter->out, cells, message->parts);
    else
        append_csv(&exporter->out, cells);
}

/* Pages */

/* The cursor is all the state there is, so an export that has begun outlasts a restart. */
static bool fetch_page(struct exporter *exporter, struct rpc_list_finished_response *page,
                       struct error *error)
{
    int64_t deadline = clock_monotonic() + PATIENCE;
    while (
        !store_call(&exporter->store, RPC_METHOD_LIST_FINISHED, &exporter->request, page, error)) {
        if (exporter->examined == 0)
            return false;
        if ((error->kind != ERROR_UNAVAILABLE && error->kind != ERROR_TIMEOUT) ||
            clock_monotonic() >= deadline) {
            error_prefix(error, "the export is incomplete from %s on",
                         clock_format(exporter->request.after.at).text);
            return false;
        }
        progress_show(&exporter->progress, "waiting for the stage-store");
        usleep(RETRY_MICROSECONDS);
    }
    exporter->request.after = page->after;
    exporter->request.before = page->before;
    if (exporter->examined == 0)
        exporter->dropped_until = page->dropped_until;
    exporter->examined += page->examined;
    exporter->overtaken |= page->overtaken;
    return true;
}

/* A reader such as `head` leaves when it has what it wants, which is no failure. */
static bool write_page(struct exporter *exporter, const struct rpc_list_finished_response *page,
                       struct error *error)
{
    EACH(message, page->messages)
        append_row(exporter, message);
    if (!file_write_all(STDOUT_FILENO, buffer_bytes(&exporter->out))) {
        exporter->reader_left = errno == EPIPE;
        return exporter->reader_left ||
               FAIL(error, ERROR_UNAVAILABLE, "cannot write the export: %s", strerror(errno));
    }
    buffer_clear(&exporter->out);
    exporter->exported += page->messages.count;
    return true;
}

static bool stream(struct exporter *exporter, struct error *error)
{
    if (!exporter->json)
        append_header(&exporter->out);
    for (struct rpc_list_finished_response page = {.more = true}; page.more;) {
        if (progress_is_due(&exporter->progress))
            progress_show(&exporter->progress,
                          "exported %" PRIu64 " of %" PRIu64 " examined, up to %s",
                          exporter->exported, exporter->examined,
                          clock_format(exporter->request.after.at).text);
        if (!fetch_page(exporter, &page, error) || !write_page(exporter, &page, error))
            return false;
        if (exporter->reader_left)
            return true;
    }
    progress_show(&exporter->progress, "exported %" PRIu64 " message%s", exporter->exported,
                  exporter->exported == 1 ? "" : "s");
    return !exporter->overtaken ||
           FAIL(error, ERROR_CONFLICT,
                "some are missing: the store dropped statuses before the export reached them, "
                "for sendium.dlr.retention or sendium.dlr.capacity, or in a restart on memory");
}

/* An export without a range asks only for what is kept. */
static bool asks_for(const struct invocation *invocation,
                     const struct rpc_list_finished_request *asked, int64_t kept_since)
{
    return invocation->values[OPTION_SINCE] ? asked->after.at < kept_since
                                            : asked->before <= kept_since;
}

static bool check_range(const struct invocation *invocation, const struct exporter *exporter,
                        const struct rpc_list_finished_request *asked, int64_t now,
                        struct error *error)
{
    if (exporter->dropped_until != 0 && asks_for(invocation, asked, exporter->dropped_until + 1))
        return FAIL(error, ERROR_CONFLICT,
                    "some are missing: statuses that finished up to %s were dropped, for "
                    "sendium.dlr.retention, sendium.dlr.capacity or room on the disk",
                    clock_format(exporter->dropped_until).text);

    int64_t kept_since = now - exporter->store.config->settings.dlr.retention;
    if (asks_for(invocation, asked, kept_since))
        (void)fprintf(stderr,
                      "warning: statuses are kept only for sendium.dlr.retention, so the export "
                      "lacks whatever finished before %s\n",
                      clock_format(kept_since).text);
    return true;
}

static enum exit_status export_finished(const struct invocation *invocation)
{
    (void)signal(SIGPIPE, SIG_IGN);
    struct error error;
    struct exporter exporter = {.json = invocation->json};
    struct rpc_list_finished_request asked;
    int64_t now = clock_now();
    bool done = read_options(invocation, now, &asked, &error) &&
                store_open(&exporter.store, invocation->directory, &error);
    exporter.request = asked;
    done = done && stream(&exporter, &error) &&
           check_range(invocation, &exporter, &asked, now, &error);
    store_close(&exporter.store);
    buffer_free(&exporter.out);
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
