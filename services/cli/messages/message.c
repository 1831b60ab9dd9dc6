#include "operator/message.h"
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/store.h"
#include "command/confirm.h"
#include "command/report.h"

#include <stdio.h>

enum {
    OPTION_YES,
};

struct inquiry {
    struct store store;
    struct rpc_reference reference;
    struct message_report report;
};

static bool look_up(struct inquiry *inquiry, struct error *error)
{
    struct rpc_read_messages_request request = {.messages = {&inquiry->reference, 1}};
    struct rpc_read_messages_response response;
    if (!store_call(&inquiry->store, RPC_METHOD_READ_MESSAGES, &request, &response, error))
        return false;
    return message_report_begin(&inquiry->report, inquiry->reference.id, &response, error);
}

/* Showing */

static void print_field(const char *label, const char *value)
{
    if (*value != '\0')
        printf("%-10s %s\n", label, value);
}

static void print_if_set(const char *before, const char *value)
{
    if (*value != '\0')
        printf("%s%s", before, value);
}

static void print_destination(const struct history_destination *destination)
{
    printf("%-10s %s", destination->copy ? "Copy" : "Provider", destination->provider);
    print_if_set(" of pool ", destination->pool);
    printf(": %s", destination->state);
    EACH(id, destination->provider_ids)
        printf("%s%s", id == destination->provider_ids.items ? " as " : ", ", *id);
    if (destination->attempts > 0)
        printf(", after %u attempt%s", destination->attempts, destination->attempts > 1 ? "s" : "");
    if (destination->retry_at != 0)
        printf(", until %s", clock_format(destination->retry_at).text);
    putchar('\n');
}

static void print_event(const struct history_event *event)
{
    printf("%-24s  %s", event->at != 0 ? clock_format(event->at).text : "-", event->name);
    print_if_set(event->copy ? ", the copy for " : ", provider ", event->provider);
    print_if_set(", error ", event->error);
    print_if_set(": ", event->reason);
    putchar('\n');
}

static void print_text(const struct message_report *report)
{
    const struct history *history = &report->history;
    print_field("Message", message_id_format(history->id).text);
    if (!message_id_equal(history->id, history->joined))
        print_field("Part of", message_id_format(history->joined).text);
    print_field("Status", history->status);
    print_field("Stage", history->stage);
    print_field("Login", history->login);
    print_field("From", history->from);
    print_field("To", history->to);
    if (history->expires_at != 0)
        print_field("Expires", clock_format(history->expires_at).text);
    EACH(destination, history->destinations)
        print_destination(destination);
    EACH(wait, report->waits)
        print_field("Waits", *wait);
    putchar('\n');
    EACH(event, history->timeline)
        print_event(event);
}

static bool show(struct inquiry *inquiry, const struct invocation *invocation, struct error *error)
{
    struct rpc_describe_response description;
    if (!look_up(inquiry, error) || !store_describe(&inquiry->store, &description, error))
        return false;
    struct message_report *report = &inquiry->report;
    message_report_explain(report, &description, inquiry->store.config->instances, clock_now());
    if (invocation->json)
        report_print(message_report_json(report));
    else
        print_text(report);
    return true;
}

/* Cancelling */

/* Only the store's answer counts: the message may have moved on while the operator was asked. */
static bool ask_to_cancel(struct inquiry *inquiry, struct error *error)
{
    struct rpc_cancel_request request = {.messages = {&inquiry->reference, 1}};
    struct rpc_cancel_response response;
    if (!store_call(&inquiry->store, RPC_METHOD_CANCEL, &request, &response, error)) {
        error_prefix(error, "it is not known whether it was cancelled, so try again");
        return false;
    }
    if (response.results.count != 1)
        return FAIL(error, ERROR_CORRUPT, "the stage-store gave no result");
    if (store_check_result(response.results.items->result, response.results.items->reason, error))
        return true;
    error_prefix(error, "it was not cancelled");
    return false;
}

static bool cancel(struct inquiry *inquiry, const struct invocation *invocation,
                   struct error *error)
{
    if (!look_up(inquiry, error))
        return false;
    const struct history *history = &inquiry->report.history;
    /* Nothing can be destroyed of one that has ended, so the store is simply asked. */
    bool yes = invocation->values[OPTION_YES] != NULL || history->finished;
    if (!confirm(yes, error, "this cancels the message of %s to %s, which is %s", history->login,
                 history->to, history->status) ||
        !ask_to_cancel(inquiry, error))
        return false;

    struct message_id_text id = message_id_format(history->id);
    if (invocation->json)
        report_print(json_pack("{ss ss}", "id", id.text, "status", "cancelled"));
    else
        printf("%s is cancelled\n", id.text);
    return true;
}

static enum exit_status operate(const struct invocation *invocation)
{
    struct error error;
    struct inquiry inquiry = {0};
    const char *action = invocation->operands[0];
    bool shows = strcmp(action, "show") == 0;
    bool done = false;
    if (!shows && strcmp(action, "cancel") != 0)
        error_set(&error, ERROR_INVALID, "the action must be show or cancel");
    else if (!message_id_parse(bytes_trim(bytes_of(invocation->operands[1])),
                               &inquiry.reference.id))
        error_set(&error, ERROR_INVALID,
                  "ID must be the 36-character id that the sender was given, not a provider's");
    else
        done = store_open(&inquiry.store, invocation->directory, &error) &&
               (shows ? show : cancel)(&inquiry, invocation, &error);
    store_close(&inquiry.store);
    arena_free(&inquiry.report.arena);
    return done ? EXIT_DONE : command_fail(invocation, &error);
}

const struct command message_command = {
    .name = "message",
    .summary = "Show where a message is and what happened to it, or cancel it",
    .operands = "show|cancel ID",
    .least_operands = 2,
    .most_operands = 2,
    .options = {[OPTION_YES] = {"yes", NULL, .help = "cancel without asking"}},
    .reports = true,
    .run = operate,
};
