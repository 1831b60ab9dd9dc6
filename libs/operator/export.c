#include "operator/export.h"

#include "base/clock.h"
#include "history/history.h"
#include "operator/csv.h"
#include "json/append.h"
#include "json/text.h"

#include <inttypes.h>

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
        json_t *value =
            column == COLUMN_PARTS ? json_integer(parts) : json_text_or_null(cells[column]);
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

static void append_row(struct export_job *job, const struct rpc_finished *message,
                       struct arena *arena)
{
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
    if (job->json)
        append_json(&job->out, cells, message->parts);
    else
        append_csv(&job->out, cells);
}

struct export_job export_begin(const struct rpc_list_finished_request *asked, bool json)
{
    struct export_job job = {.json = json, .asked = *asked, .request = *asked};
    if (!json)
        append_header(&job.out);
    return job;
}

void export_add(struct export_job *job, const struct rpc_list_finished_response *page)
{
    job->request.after = page->after;
    job->request.before = page->before;
    if (job->examined == 0)
        job->dropped_until = page->dropped_until;
    job->examined += page->examined;
    job->exported += page->messages.count;
    job->overtaken |= page->overtaken;

    struct arena arena = {0};
    EACH(message, page->messages)
        append_row(job, message, &arena);
    arena_free(&arena);
}

bool export_check_pages(const struct export_job *job, struct error *error)
{
    return !job->overtaken ||
           FAIL(error, ERROR_CONFLICT,
                "some are missing: the store dropped statuses before the export reached them, "
                "for sendium.dlr.retention or sendium.dlr.capacity, or in a restart on memory");
}

bool export_check_range(const struct export_job *job, struct error *error)
{
    return job->dropped_until == 0 || !export_reaches_before(job, job->dropped_until + 1) ||
           FAIL(error, ERROR_CONFLICT,
                "some are missing: statuses that finished up to %s were dropped, for "
                "sendium.dlr.retention, sendium.dlr.capacity or room on the disk",
                clock_format(job->dropped_until).text);
}

bool export_reaches_before(const struct export_job *job, int64_t instant)
{
    const struct rpc_list_finished_request *asked = &job->asked;
    return asked->after.at != INT64_MIN ? asked->after.at < instant : asked->before <= instant;
}
