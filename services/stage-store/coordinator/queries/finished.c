/* ListFinished: the statuses that will not change again, a page at a time, for an export. */
#include "common/checksummed.h"
#include "history/history.h"
#include "queries/queries.h"
#include "receipts/handoff.h"

static struct bytes without_plus(struct bytes number)
{
    return bytes_skip(number, bytes_starts_with(number, BYTES("+")));
}

static bool is_wanted(const struct rpc_list_finished_request *request,
                      const struct envelope *summary)
{
    return (request->login.size == 0 || bytes_equal(request->login, summary->login)) &&
           (request->recipient.size == 0 ||
            bytes_equal(without_plus(request->recipient), without_plus(summary->to.text)));
}

static uint32_t count_parts_taken(const struct rpc_handoff *handoff)
{
    uint32_t count = 0;
    EACH(part, handoff->parts)
        count += handoff->ending == RPC_ENDING_SUBMITTED || part->provider_id.size > 0;
    return count;
}

/* A damaged status is listed as a look-up shows it: unknown, with what its id and its place tell.
 */
static void add_if_wanted(struct stages *stages, struct call *call,
                          const struct status_record *record)
{
    struct rpc_status status;
    struct envelope summary;
    struct error error;
    if (!checksummed_decode(RPC_STATUS_FIELDS, record->content, &status, &stages->step->arena))
        status = (struct rpc_status){.progress = RPC_PROGRESS_UNKNOWN};
    if (!envelope_decode(status.envelope, &summary, &error))
        summary = (struct envelope){.accepted_at = message_id_time(record->id)};
    if (!is_wanted(call->request, &summary))
        return;

    struct rpc_list_finished_response *response = call->response;
    struct rpc_handoff handoff = reporting_handoff(&status);
    *ARRAY_ADD(call->arena, response->messages) = (struct rpc_finished){
        .id = record->id,
        .login = arena_copy(call->arena, summary.login),
        .recipient = arena_copy(call->arena, summary.to.text),
        .provider = arena_copy(call->arena, handoff.destination),
        .provider_id = arena_copy(call->arena, handoff_event(&handoff).provider_id),
        .parts = count_parts_taken(&handoff),
        .accepted_at = summary.accepted_at,
        .sent_at = to_wall_clock(stages->step, handoff.sent_at),
        .finished_at = to_wall_clock(stages->step, record->due),
        .progress = status.progress,
        .error = arena_copy(call->arena, status.error),
    };
}

/* Statuses are dropped in this same order, so while the last one listed is there, all later are. */
static bool was_overtaken(struct stages *stages, struct message_id last)
{
    if (message_id_equal(last, (struct message_id){0}))
        return false;
    statuses_load(&stages->receipts, (struct message_ids){&last, 1});
    return statuses_find(&stages->receipts, last) == NULL;
}

void finished_list(struct stages *stages, struct call *call)
{
    const struct rpc_list_finished_request *request = call->request;
    struct rpc_list_finished_response *response = call->response;
    /* More may yet finish in this millisecond, under any id. */
    int64_t before = MIN(from_wall_clock(stages->step, request->before), stages->step->now);
    response->before = to_wall_clock(stages->step, before);
    response->after = request->after;
    response->dropped_until = to_wall_clock(stages->step, stages->receipts.dropped_until.value);
    response->overtaken = was_overtaken(stages, request->after.id);

    struct position after = {.due = from_wall_clock(stages->step, request->after.at),
                             .id = request->after.id};
    struct status_records page =
        statuses_list(&stages->receipts, true, after, before - 1, PAGE_SIZE);
    EACH(record, page) {
        add_if_wanted(stages, call, record);
        response->after =
            (struct rpc_finished_cursor){to_wall_clock(stages->step, record->due), record->id};
    }
    response->examined = (uint32_t)page.count;
    response->more = page.count == PAGE_SIZE;
}
