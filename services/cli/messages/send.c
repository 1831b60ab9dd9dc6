/*
 * The message goes straight to the stage-store: whoever can read the configuration is the operator,
 * and needs no login.
 */
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/messages/sample.h"
#include "cli/store.h"
#include "command/report.h"
#include "history/history.h"
#include "sms/split.h"
#include "sms/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    OPTION_WAIT = SAMPLE_OPTION_COUNT,
    OPTION_TIMEOUT,
};

enum {
    POLL_FIRST = 10,
    POLL_LONGEST = 500,
};

struct sending {
    const struct invocation *invocation;
    struct store store;
    struct envelope envelope;
    struct buffer body;
    size_t parts;
    bool submission_shown;
    struct rpc_status status; /* the latest; it lives until the next call to the store */
};

static bool compose(struct sending *sending, struct error *error)
{
    const char *const *values = sending->invocation->values;
    struct envelope *envelope = &sending->envelope;
    if (!sample_compose(sending->invocation, envelope, &sending->body, error))
        return false;
    envelope->login = envelope->account = BYTES("sendium-send");
    envelope->receipt_events = values[OPTION_WAIT] ? RECEIPT_ANY_FINAL : 0;
    return sms_count_parts(envelope, &sending->parts, error);
}

static void show(const struct sending *sending, const char *format, ...) PRINTF_LIKE(2, 3);

/* One line of progress, at once, unless JSON is to follow. */
static void show(const struct sending *sending, const char *format, ...)
{
    if (sending->invocation->json)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    (void)fflush(stdout);
}

static bool admit(struct sending *sending, struct error *error)
{
    struct buffer encoded = {0};
    envelope_encode(&sending->envelope, &encoded);
    struct rpc_admission admission = {.envelope = buffer_bytes(&encoded)};
    struct rpc_admit_request request = {.admissions = {&admission, 1}};
    struct rpc_admit_response response;
    bool answered = store_call(&sending->store, RPC_METHOD_ADMIT, &request, &response, error);
    buffer_free(&encoded);
    if (!answered && error->kind == ERROR_TIMEOUT)
        error_prefix(error,
                     "the message may have been accepted, as `sendium message show %s` will tell",
                     message_id_format(sending->envelope.id).text);
    if (!answered)
        return false;
    if (response.results.count != 1)
        return FAIL(error, ERROR_CORRUPT, "the stage-store gave no result");
    if (!store_check_result(response.results.items->result, response.results.items->reason, error))
        return false;
    show(sending, "accepted   %s (%zu part%s, %s)", message_id_format(sending->envelope.id).text,
         sending->parts, sending->parts == 1 ? "" : "s", alphabet_name(sending->envelope.alphabet));
    return true;
}

static bool read_status(struct sending *sending, struct error *error)
{
    struct rpc_reference reference = {.id = sending->envelope.id};
    struct rpc_read_messages_request request = {.messages = {&reference, 1}};
    struct rpc_read_messages_response response;
    sending->status = (struct rpc_status){.progress = sending->status.progress};
    if (!store_call(&sending->store, RPC_METHOD_READ_MESSAGES, &request, &response, error))
        return false;
    if (response.messages.count != 1)
        return FAIL(error, ERROR_CORRUPT, "the stage-store gave no result");
    if (!store_check_result(response.messages.items->result,
                            BYTES("the stage-store cannot tell where the message is"), error))
        return false;
    sending->status = response.messages.items->status;
    return true;
}

static bool is_final(enum rpc_progress progress)
{
    return progress != RPC_PROGRESS_QUEUED && progress != RPC_PROGRESS_SCHEDULED &&
           progress != RPC_PROGRESS_SUBMITTED;
}

static void show_progress(struct sending *sending)
{
    const struct rpc_status *status = &sending->status;
    struct rpc_handoff handoff = reporting_handoff(status);
    if (!sending->submission_shown && handoff.ending == RPC_ENDING_SUBMITTED &&
        handoff.parts.count > 0) {
        sending->submission_shown = true;
        show(sending, "submitted  to %.*s, which calls it %.*s",
             BYTES_ARGUMENTS(handoff.destination),
             BYTES_ARGUMENTS(handoff.parts.items->provider_id));
    }
    if (!is_final(status->progress))
        return;
    const char *name = progress_name(status->progress);
    if (status->progress == RPC_PROGRESS_DELIVERED)
        show(sending, "%-10s after %lld ms", name,
             (long long)(clock_now() - sending->envelope.accepted_at));
    else if (handoff.reason.size > 0 || status->error.size == 0)
        show(sending, "%-10s %.*s", name, BYTES_ARGUMENTS(handoff.reason));
    else
        show(sending, "%-10s with the provider's error %.*s", name, BYTES_ARGUMENTS(status->error));
}

/* Outlasts a restart of the store. With `seconds` of 0 it never gives up. */
static bool follow(struct sending *sending, long seconds, struct error *error)
{
    int64_t deadline = seconds == 0 ? NEVER : clock_monotonic() + seconds * SECOND;
    for (int64_t pause = POLL_FIRST;; pause = MIN(pause * 2, POLL_LONGEST)) {
        bool known = read_status(sending, error);
        if (!known && error->kind != ERROR_UNAVAILABLE && error->kind != ERROR_TIMEOUT)
            return false;
        show_progress(sending);
        if (is_final(sending->status.progress))
            return true;
        bool late = clock_monotonic() >= deadline;
        if (late && !known) {
            error_prefix(error, "the message's fate is unknown after %ld s", seconds);
            return false;
        }
        if (late)
            return FAIL(error, ERROR_TIMEOUT,
                        "the message is still %s after %ld s; the gateway carries on with it",
                        progress_name(sending->status.progress), seconds);
        usleep((useconds_t)pause * 1000);
    }
}

static void print_json(const struct sending *sending)
{
    json_t *report =
        json_pack("{ss sI ss ss}", "id", message_id_format(sending->envelope.id).text, "parts",
                  (json_int_t)sending->parts, "encoding", alphabet_name(sending->envelope.alphabet),
                  "status", progress_name(sending->status.progress));
    struct rpc_handoff handoff = reporting_handoff(&sending->status);
    const struct {
        const char *name;
        struct bytes value;
    } details[] = {
        {"provider", handoff.destination},
        {"provider_id", handoff.parts.count > 0 ? handoff.parts.items->provider_id : BYTES("")},
        {"reason", handoff.reason},
        {"error", sending->status.error},
    };
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (details[i].value.size > 0)
            json_object_set_new(report, details[i].name, json_text(details[i].value));
    }
    report_print(report);
}

static bool read_timeout(const struct invocation *invocation, long *seconds, struct error *error)
{
    if (invocation->values[OPTION_TIMEOUT] != NULL && invocation->values[OPTION_WAIT] == NULL)
        return FAIL(error, ERROR_INVALID, "--timeout needs --wait");
    return command_number(invocation, OPTION_TIMEOUT, 1, DAY / SECOND, seconds, error);
}

static enum exit_status send_and_follow(struct sending *sending)
{
    const struct invocation *invocation = sending->invocation;
    struct error error;
    long seconds = 0;
    if (!read_timeout(invocation, &seconds, &error) || !compose(sending, &error) ||
        !store_open(&sending->store, invocation->directory, &error) || !admit(sending, &error))
        return command_fail(invocation, &error);

    enum exit_status status = EXIT_DONE;
    if (invocation->values[OPTION_WAIT] != NULL) {
        if (!follow(sending, seconds, &error))
            status = command_fail(invocation, &error);
        else if (sending->status.progress != RPC_PROGRESS_DELIVERED)
            status = EXIT_FAILED;
    }
    if (invocation->json)
        print_json(sending);
    return status;
}

static enum exit_status send_message(const struct invocation *invocation)
{
    struct sending sending = {.invocation = invocation};
    enum exit_status status = send_and_follow(&sending);
    store_close(&sending.store);
    buffer_free(&sending.body);
    return status;
}

const struct command send_command = {
    .name = "send",
    .summary = "Send one message through the running gateway",
    .options =
        {
            SAMPLE_OPTIONS(true),
            [OPTION_WAIT] = {"wait", NULL,
                             .help = "follow it to its end; fail unless it is delivered"},
            [OPTION_TIMEOUT] = {"timeout", "SECONDS",
                                .help = "how long to wait (default: no limit)"},
        },
    .reports = true,
    .run = send_message,
};
