#include "simulator/smsc.h"

#include "base/bucket.h"
#include "base/clock.h"
#include "base/log.h"
#include "simulator/mailbox.h"

enum {
    MOST_HELD = 1000000
};

struct session {
    struct smsc *smsc;
    struct receiver receiver; /* holds the connection, whatever the kind of bind */
    uint32_t bind;            /* the command, or 0 */
    struct mailbox *mailbox;  /* once bound */
    struct submission *unanswered;
    uv_timer_t timer; /* for the first of them */
    struct bucket bucket;
    struct session *prev, *next;
};

static int64_t now_of(const struct smsc *smsc)
{
    return (int64_t)uv_now(smsc->loop);
}

static void release(struct smsc *smsc, struct submission *submission)
{
    smsc->held--;
    free(submission);
}

static uint32_t judge_bind(const struct session *session, const struct smpp_pdu *bind)
{
    const struct simulator_options *options = session->smsc->options;
    if (session->bind != 0)
        return SMPP_RALYBND;
    if (options->system_id && !bytes_is(bind->system_id, options->system_id))
        return SMPP_RINVSYSID;
    if (options->password && !bytes_is(bind->password, options->password))
        return SMPP_RINVPASWD;
    return SMPP_ROK;
}

static void join_mailbox(struct session *session, struct bytes system_id)
{
    struct smsc *smsc = session->smsc;
    struct mailbox *mailbox;
    HASH_FIND(hh, smsc->mailboxes, system_id.data, system_id.size, mailbox);
    if (mailbox == NULL) {
        mailbox = mailbox_new(smsc->loop, system_id);
        HASH_ADD_KEYPTR(hh, smsc->mailboxes, mailbox->system_id, system_id.size, mailbox);
    }
    mailbox->bind_count++;
    if (session->bind != SMPP_BIND_TRANSMITTER)
        DL_APPEND(mailbox->receivers, &session->receiver);
    session->mailbox = mailbox;
}

static void leave_mailbox(struct session *session)
{
    struct mailbox *mailbox = session->mailbox;
    if (session->bind != SMPP_BIND_TRANSMITTER)
        DL_DELETE(mailbox->receivers, &session->receiver);
    mailbox_deliver(mailbox);
    if (--mailbox->bind_count == 0 && mailbox->waiting == NULL) {
        HASH_DEL(session->smsc->mailboxes, mailbox);
        mailbox_close(mailbox);
    }
}

static void take_bind(struct session *session, const struct smpp_pdu *bind)
{
    struct smpp_connection *connection = session->receiver.connection;
    struct smpp_pdu response = smpp_response_to(bind, judge_bind(session, bind));
    response.system_id = BYTES("simulator");
    smpp_connection_respond(connection, &response);
    log_info("%s of '%.*s' from %s: %s", smpp_command_name(bind->command),
             BYTES_ARGUMENTS(bind->system_id), smpp_connection_peer(connection),
             response.status == SMPP_ROK ? "bound" : smpp_status_meaning(response.status));
    if (response.status == SMPP_ROK) {
        session->bind = bind->command;
        join_mailbox(session, bind->system_id);
    } else if (session->bind == 0) {
        smpp_connection_close(connection);
    }
}

static bool happens(struct smsc *smsc, int64_t percent)
{
    return (int64_t)random_below(&smsc->random, 100) < percent;
}

static uint32_t judge_message(struct session *session, const struct smpp_pdu *message)
{
    struct smsc *smsc = session->smsc;
    if (session->bind == 0 || session->bind == SMPP_BIND_RECEIVER)
        return SMPP_RINVBNDSTS;
    if (message->destination.text.size == 0)
        return SMPP_RINVDSTADR;
    if (!bucket_take(&session->bucket, (double)smsc->options->rate, 1, now_of(smsc) * 1000))
        return SMPP_RTHROTTLED;
    if (smsc->held >= MOST_HELD)
        return SMPP_RMSGQFUL;
    if (happens(smsc, smsc->options->reject_percent))
        return (uint32_t)smsc->options->reject_status;
    return SMPP_ROK;
}

static struct stored_address store_address(const struct smpp_address *address)
{
    struct stored_address stored = {.ton = address->ton, .npi = address->npi};
    memcpy(stored.text, address->text.data, MIN(address->text.size, sizeof(stored.text) - 1));
    return stored;
}

static void accept_message(struct session *session, const struct smpp_pdu *message)
{
    struct smsc *smsc = session->smsc;
    bool delivered = !happens(smsc, smsc->options->undelivered_percent);
    int asked = message->registered_delivery & SMPP_REGISTERED_MASK;
    struct submission *submission = NEW(struct submission);
    *submission = (struct submission){
        .id = ++smsc->last_id,
        .due = now_of(smsc) + smsc->options->delay,
        .submitted_at = clock_now(),
        .command = message->command,
        .sequence = message->sequence,
        .delivered = delivered,
        .wants_receipt = asked == SMPP_REGISTERED_FINAL ||
                         asked == (delivered ? SMPP_REGISTERED_SUCCESS : SMPP_REGISTERED_FAILURE),
        .source = store_address(&message->source),
        .destination = store_address(&message->destination),
    };
    DL_APPEND(session->unanswered, submission);
    smsc->held++;
}

static void on_request(void *context, const struct smpp_pdu *request)
{
    struct session *session = context;
    if (smpp_command_is_bind(request->command)) {
        take_bind(session, request);
        return;
    }
    bool is_message = request->command == SMPP_SUBMIT_SM || request->command == SMPP_DATA_SM;
    uint32_t status = is_message ? judge_message(session, request) : SMPP_RINVCMDID;
    if (status == SMPP_ROK) {
        accept_message(session, request);
        return;
    }
    session->smsc->refused += is_message;
    struct smpp_pdu response = smpp_response_to(request, status);
    smpp_connection_respond(session->receiver.connection, &response);
}

static void answer_first(struct session *session)
{
    struct smsc *smsc = session->smsc;
    struct submission *submission = session->unanswered;
    DL_DELETE(session->unanswered, submission);
    struct id_text id = submission_id(submission);
    struct smpp_pdu response = {
        .command = submission->command | SMPP_RESPONSE,
        .sequence = submission->sequence,
        .message_id = bytes_of(id.text),
    };
    smpp_connection_respond(session->receiver.connection, &response);
    smsc->accepted++;

    submission->due = now_of(smsc) + smsc->options->receipt_delay;
    if (submission->wants_receipt)
        DL_APPEND(session->mailbox->waiting, submission);
    else
        release(smsc, submission);
}

static void on_due(uv_timer_t *timer);

static void on_ready(void *context)
{
    struct session *session = context;
    int64_t now = now_of(session->smsc);
    while (session->unanswered != NULL && session->unanswered->due <= now)
        answer_first(session);
    if (session->unanswered != NULL)
        uv_timer_start(&session->timer, on_due, (uint64_t)(session->unanswered->due - now), 0);
    if (session->mailbox != NULL)
        mailbox_deliver(session->mailbox);
}

static void on_due(uv_timer_t *timer)
{
    on_ready(timer->data);
}

static void on_receipt_answered(void *context, void *tag, const struct smpp_pdu *response)
{
    struct session *session = context;
    session->smsc->receipts += response->status == SMPP_ROK;
    release(session->smsc, tag);
}

static void on_receipt_lost(void *context, void *tag)
{
    struct session *session = context;
    struct submission *submission = tag;
    DL_PREPEND(session->mailbox->waiting, submission);
}

static void close_mailboxes_if_stopped(struct smsc *smsc)
{
    if (smsc->listener == NULL && smsc->sessions == NULL)
        HASH_RELEASE(smsc->mailboxes, mailbox_close);
}

static void free_session(uv_handle_t *timer)
{
    free(timer->data);
}

static void on_closed(void *context, const struct error *reason)
{
    struct session *session = context;
    struct submission *submission, *following;
    DL_FOREACH_SAFE(session->unanswered, submission, following)
        release(session->smsc, submission);
    if (session->mailbox != NULL) {
        log_info("the bind of '%s' ended: %s", session->mailbox->system_id, reason->text);
        leave_mailbox(session);
    }
    DL_DELETE(session->smsc->sessions, session);
    close_mailboxes_if_stopped(session->smsc);
    uv_close((uv_handle_t *)&session->timer, free_session);
}

static void on_offer(void *context, struct smpp_connection *connection)
{
    static const struct smpp_link_settings settings = {
        .window = 1000, .response_timeout = MINUTE, .enquire_interval = MINUTE};
    static const struct smpp_handlers handlers = {
        .link = {.request = on_request, .response = on_receipt_answered, .lost = on_receipt_lost},
        .ready = on_ready,
        .closed = on_closed,
    };
    struct smsc *smsc = context;
    struct session *session = NEW(struct session);
    session->smsc = smsc;
    session->receiver.connection = connection;
    uv_timer_init(smsc->loop, &session->timer);
    session->timer.data = session;
    DL_APPEND(smsc->sessions, session);
    smpp_connection_accept(connection, &settings, &handlers, session);
    if (smsc->tls != NULL)
        smpp_connection_secure(connection, smsc->tls);
}

bool smsc_start(struct smsc *smsc, uv_loop_t *loop, const struct simulator_options *options,
                struct error *error)
{
    *smsc = (struct smsc){
        .loop = loop,
        .options = options,
        .random = random_seeded_by_kernel(),
        .last_id = (uint64_t)clock_now() * 1000, /* so that a restart repeats no id */
    };
    if (options->tls_certificate != NULL) {
        smsc->tls = smpp_tls_server(options->tls_certificate, options->tls_key, error);
        if (smsc->tls == NULL)
            return false;
    }
    smsc->listener =
        smpp_listen(loop, options->host, (uint16_t)options->port, on_offer, smsc, error);
    if (smsc->listener == NULL) {
        smpp_tls_free(smsc->tls);
        return false;
    }
    log_info("listening for SMPP on %s:%u", options->host, smpp_listener_port(smsc->listener));
    return true;
}

void smsc_stop(struct smsc *smsc)
{
    smpp_listener_close(smsc->listener);
    smpp_tls_free(smsc->tls);
    smsc->listener = NULL;
    smsc->tls = NULL;
    struct session *session;
    DL_FOREACH(smsc->sessions, session)
        smpp_connection_unbind(session->receiver.connection, session->bind != 0 ? SECOND : 0);
    close_mailboxes_if_stopped(smsc);
}
