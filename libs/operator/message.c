#include "operator/message.h"

#include "base/clock.h"
#include "operator/diagnosis.h"
#include "json/text.h"

bool message_report_begin(struct message_report *report, struct message_id id,
                          const struct rpc_read_messages_response *response, struct error *error)
{
    if (response->messages.count != 1)
        return FAIL(error, ERROR_CORRUPT, "the stage-store gave no result");
    const struct rpc_whereabouts *found = response->messages.items;
    if (found->result != RPC_RESULT_OK)
        return FAIL(error, protocol_error_kind_of(found->result),
                    "there is no such message; a finished one is kept for sendium.dlr.retention, "
                    "and in memory only until a restart");
    report->history = history_of(id, found, &report->arena);
    report->due_at = found->due_at;
    return true;
}

static bool has_destination_in(const struct history *history, const char *state,
                               struct bytes provider)
{
    EACH(destination, history->destinations) {
        if (strcmp(destination->state, state) == 0 &&
            (provider.data == NULL || bytes_is(provider, destination->provider)))
            return true;
    }
    return false;
}

static bool holds_it_up(const struct message_report *report, const struct finding *finding)
{
    const struct history *history = &report->history;
    if (finding->provider.data != NULL)
        return has_destination_in(history, "waiting", finding->provider) ||
               has_destination_in(history, "sending", finding->provider);
    bool needs_router = strcmp(history->stage, "router-queue") == 0 ||
                        (strcmp(history->stage, "pending") == 0 && report->due_at == 0) ||
                        has_destination_in(history, "rerouting", finding->provider);
    return finding->stops_routing && needs_router;
}

static const char *why_not_due(struct message_report *report)
{
    const struct history *history = &report->history;
    if (history->unroutable)
        return "No rule routes it. `sendium route` explains the rules, and a change to "
               "routingTable.conf tries again.";
    if (report->due_at == 0)
        return NULL;
    return arena_format(&report->arena,
                        report->due_at > history->not_before
                            ? "It waits for the other parts of its message, until %s at the latest."
                            : "It is scheduled for %s.",
                        clock_format(report->due_at).text);
}

void message_report_explain(struct message_report *report,
                            const struct rpc_describe_response *description,
                            struct instance_list instances, int64_t now)
{
    const char *own_reason = why_not_due(report);
    if (own_reason != NULL)
        *ARRAY_ADD(&report->arena, report->waits) = own_reason;

    struct diagnosis diagnosis = diagnose(NULL, description, instances, now, &report->arena);
    EACH(finding, diagnosis.findings) {
        if (holds_it_up(report, finding))
            *ARRAY_ADD(&report->arena, report->waits) = finding->text;
    }
}

json_t *message_report_json(const struct message_report *report)
{
    json_t *object = history_json(&report->history, HISTORY_WITH_ADDRESSES);
    json_t *waits = json_array();
    EACH(wait, report->waits)
        json_array_append_new(waits, json_text(bytes_of(*wait)));
    json_object_set_new(object, "waits", waits);
    return object;
}
