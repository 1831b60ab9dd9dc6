#include "smpp/link.h"

#include "base/clock.h"
#include "base/failure_point.h"
#include "base/reader.h"

#include <inttypes.h>

void smpp_link_init(struct smpp_link *link, const struct smpp_link_settings *settings,
                    const struct smpp_link_handlers *handlers, void *context, int64_t now)
{
    ENSURE(settings->window > 0 && settings->response_timeout > 0);
    *link = (struct smpp_link){
        .settings = *settings,
        .handlers = handlers,
        .context = context,
        .heard_at = now,
        .asking_since = NEVER,
        .probed_at = now,
        .unbind_by = NEVER,
    };
    if (FAILURE_POINT_IS_ARMED("sequence-near-end"))
        link->window.last_sequence = SMPP_SEQUENCE_LAST - 2;
}

static void lose(struct smpp_link *link, struct smpp_pending *pending)
{
    void *tag = smpp_window_remove(&link->window, pending);
    if (link->handlers->lost)
        link->handlers->lost(link->context, tag);
}

void smpp_link_free(struct smpp_link *link)
{
    smpp_link_end(link, NULL);
    while (link->window.count > 0)
        lose(link, link->window.overdue ? link->window.overdue : link->window.timely);
    smpp_window_free(&link->window);
    buffer_free(&link->partial);
    buffer_free(&link->output);
}

static void end_orderly(struct smpp_link *link, const char *why)
{
    struct error reason;
    error_set(&reason, ERROR_NONE, "%s", why);
    smpp_link_end(link, &reason);
}

void smpp_link_end(struct smpp_link *link, const struct error *reason)
{
    if (link->phase == SMPP_LINK_ENDED)
        return;
    link->phase = SMPP_LINK_ENDED;
    link->reason = reason ? *reason : (struct error){ERROR_NONE, "we closed the connection"};
}

static void trace(const struct smpp_link *link, bool sent, struct bytes frame)
{
    if (link->settings.traced && link->handlers->trace)
        link->handlers->trace(link->context, sent, frame);
}

static void send_pdu(struct smpp_link *link, const struct smpp_pdu *pdu)
{
    size_t start = link->output.size;
    smpp_pdu_encode(pdu, &link->output);
    trace(link, true, bytes_at(link->output.data + start, link->output.size - start));
}

static void send_header(struct smpp_link *link, uint32_t command, uint32_t status,
                        uint32_t sequence)
{
    struct smpp_pdu pdu = {.command = command, .status = status, .sequence = sequence};
    send_pdu(link, &pdu);
}

/* Takes the step of an unbind that was waiting for what is outstanding. */
static void proceed_with_unbind(struct smpp_link *link)
{
    if (link->phase == SMPP_LINK_DRAINING) {
        link->phase = SMPP_LINK_UNBIND_SENT;
        link->unbind_sequence = smpp_window_next_sequence(&link->window);
        send_header(link, SMPP_UNBIND, SMPP_ROK, link->unbind_sequence);
    } else if (link->phase == SMPP_LINK_UNBIND_ASKED) {
        send_header(link, SMPP_UNBIND | SMPP_RESPONSE, SMPP_ROK, link->unbind_sequence);
        end_orderly(link, "the peer unbound");
    }
}

static void unbind_if_settled(struct smpp_link *link)
{
    if (link->owed == 0 && (link->window.count == 0 || link->phase == SMPP_LINK_UNBIND_ASKED))
        proceed_with_unbind(link);
}

void smpp_link_unbind(struct smpp_link *link, int64_t deadline)
{
    link->unbind_by = MIN(link->unbind_by, deadline);
    if (link->phase == SMPP_LINK_OPEN)
        link->phase = SMPP_LINK_DRAINING;
    unbind_if_settled(link);
}

uint32_t smpp_link_room(const struct smpp_link *link)
{
    if (link->phase != SMPP_LINK_OPEN || link->window.timely_count >= link->settings.window)
        return 0;
    return link->settings.window - link->window.timely_count;
}

void smpp_link_request(struct smpp_link *link, const struct smpp_pdu *request, void *tag,
                       int64_t now)
{
    ENSURE(smpp_link_room(link) > 0);
    struct smpp_pdu numbered = *request;
    numbered.sequence = smpp_window_add(&link->window, tag, now);
    send_pdu(link, &numbered);
    if (smpp_command_is_bind(request->command)) {
        link->bind_sequence = numbered.sequence;
        link->probed_at = now;
    }
    link->asking_since = MIN(link->asking_since, now);
}

void smpp_link_overlook(struct smpp_link *link, smpp_request_filter *chosen, void *context)
{
    for (struct smpp_pending *pending = link->window.timely, *next; pending; pending = next) {
        next = pending->next;
        if (chosen(context, pending->tag))
            smpp_window_mark_overdue(&link->window, pending);
    }
}

void smpp_link_respond(struct smpp_link *link, const struct smpp_pdu *response)
{
    if (link->phase == SMPP_LINK_ENDED)
        return;
    ENSURE(link->owed > 0);
    link->owed_size -= link->owed_size / link->owed;
    link->owed--;
    send_pdu(link, response);
    unbind_if_settled(link);
}

static void refuse(struct smpp_link *link, const struct smpp_pdu *request, uint32_t command,
                   uint32_t status)
{
    send_header(link, command, status, request->sequence);
    if (link->handlers->refused)
        link->handlers->refused(link->context, request->command, status);
}

static void take_response(struct smpp_link *link, struct smpp_pdu *response)
{
    if (link->phase == SMPP_LINK_UNBIND_SENT && response->sequence == link->unbind_sequence) {
        end_orderly(link, "we unbound");
        return;
    }
    /* Some peers number a bind's response as they please. There is only one that it can answer. */
    if (smpp_command_is_bind(response->command & ~SMPP_RESPONSE)) {
        response->sequence = link->bind_sequence;
        link->bind_sequence = 0;
    }
    struct smpp_pending *pending = smpp_window_find(&link->window, response->sequence);
    if (pending == NULL || response->command == (SMPP_ENQUIRE_LINK | SMPP_RESPONSE))
        return;
    if (response->command == SMPP_GENERIC_NACK && response->status == SMPP_ROK)
        response->status = SMPP_RUNKNOWNERR;
    void *tag = smpp_window_remove(&link->window, pending);
    if (link->handlers->response)
        link->handlers->response(link->context, tag, response);
}

static void take_frame(struct smpp_link *link, struct bytes frame)
{
    trace(link, false, frame);
    struct smpp_pdu pdu;
    uint32_t status = smpp_pdu_decode(frame, &pdu);
    if (pdu.command & SMPP_RESPONSE) {
        take_response(link, &pdu);
    } else if (status == SMPP_RINVCMDID) {
        refuse(link, &pdu, SMPP_GENERIC_NACK, status);
    } else if (status != SMPP_ROK) {
        refuse(link, &pdu, pdu.command | SMPP_RESPONSE, status);
    } else if (pdu.command == SMPP_ENQUIRE_LINK) {
        send_header(link, pdu.command | SMPP_RESPONSE, SMPP_ROK, pdu.sequence);
    } else if (pdu.command == SMPP_UNBIND) {
        link->phase = SMPP_LINK_UNBIND_ASKED;
        link->unbind_sequence = pdu.sequence;
        link->unbind_by = MIN(link->unbind_by, link->heard_at + link->settings.response_timeout);
    } else if (smpp_command_has_response(pdu.command)) {
        link->owed++;
        link->owed_size += frame.size;
        link->handlers->request(link->context, &pdu);
    }
    unbind_if_settled(link);
}

/* After a wrong length the next PDU cannot be found, so the link ends. */
static void refuse_length(struct smpp_link *link, struct bytes stream, uint32_t length)
{
    struct smpp_pdu header;
    uint32_t status = smpp_pdu_decode(bytes_head(stream, SMPP_HEADER_SIZE), &header);
    if (header.command != SMPP_GENERIC_NACK)
        refuse(link, &header, SMPP_GENERIC_NACK, status);
    struct error reason;
    error_set(&reason, ERROR_INVALID,
              "the peer sent a PDU of %" PRIu32 " bytes, where SMPP allows %d to %d", length,
              SMPP_HEADER_SIZE, SMPP_PDU_LONGEST);
    smpp_link_end(link, &reason);
}

/* Returns what follows the last whole PDU. */
static struct bytes take_frames(struct smpp_link *link, struct bytes stream)
{
    while (link->phase != SMPP_LINK_ENDED && stream.size >= sizeof(uint32_t)) {
        struct reader reader = reader_of(stream);
        uint32_t length = reader_u32(&reader);
        if (length < SMPP_HEADER_SIZE || length > SMPP_PDU_LONGEST) {
            refuse_length(link, stream, length);
        } else if (length <= stream.size) {
            take_frame(link, bytes_head(stream, length));
            stream = bytes_skip(stream, length);
        } else {
            break;
        }
    }
    return link->phase == SMPP_LINK_ENDED ? BYTES("") : stream;
}

void smpp_link_receive(struct smpp_link *link, struct bytes input, int64_t now)
{
    if (input.size == 0)
        return;
    link->heard_at = now;
    link->asking_since = link->window.timely ? now : NEVER;
    link->probes = 0;

    if (link->partial.size == 0) {
        buffer_append(&link->partial, take_frames(link, input));
    } else {
        buffer_append(&link->partial, input);
        struct bytes rest = take_frames(link, buffer_bytes(&link->partial));
        buffer_consume(&link->partial, link->partial.size - rest.size);
    }
    if (link->window.timely == NULL)
        link->asking_since = NEVER;
}

bool smpp_link_is_behind(const struct smpp_link *link)
{
    return link->settings.most_owed > 0 && link->owed_size >= link->settings.most_owed;
}

static int64_t after(int64_t instant, int64_t duration)
{
    return instant == NEVER ? NEVER : instant + duration;
}

/* Halfway to the timeout, a probe lets a slow peer show that it is not a dead one. */
static int64_t probe_due(const struct smpp_link *link)
{
    if (link->probes > link->settings.spare_probes)
        return NEVER;
    if (link->probes > 0)
        return link->probed_at + link->settings.response_timeout;
    int64_t interval = link->settings.enquire_interval;
    int64_t since = link->settings.enquire_when_busy ? link->probed_at : link->heard_at;
    return MIN(interval > 0 ? since + interval : NEVER,
               after(link->asking_since, link->settings.response_timeout / 2));
}

static int64_t death_due(const struct smpp_link *link)
{
    return after(link->asking_since,
                 link->settings.response_timeout * (link->settings.spare_probes + 1));
}

static int64_t response_due(const struct smpp_link *link, const struct smpp_pending *pending)
{
    if (pending == NULL)
        return NEVER;
    return pending->sent_at + link->settings.response_timeout +
           (pending->overdue ? link->settings.late_timeout : 0);
}

int64_t smpp_link_deadline(const struct smpp_link *link)
{
    if (link->phase == SMPP_LINK_ENDED)
        return NEVER;
    int64_t deadlines[] = {probe_due(link), death_due(link),
                           response_due(link, link->window.timely),
                           response_due(link, link->window.overdue)};
    int64_t earliest = link->unbind_by;
    for (size_t i = 0; i < COUNT_OF(deadlines); i++)
        earliest = MIN(earliest, deadlines[i]);
    return earliest;
}

static void expire_requests(struct smpp_link *link, int64_t now)
{
    struct smpp_window *window = &link->window;
    while (response_due(link, window->timely) <= now)
        smpp_window_mark_overdue(window, window->timely);
    while (response_due(link, window->overdue) <= now)
        lose(link, window->overdue);
}

void smpp_link_tick(struct smpp_link *link, int64_t now)
{
    if (link->phase == SMPP_LINK_ENDED)
        return;
    if (link->unbind_by <= now) {
        proceed_with_unbind(link);
        end_orderly(link, "the peer did not finish the unbind in time");
    } else if (death_due(link) <= now) {
        struct error reason;
        error_set(&reason, ERROR_TIMEOUT, "the peer has answered nothing for %" PRId64 " ms",
                  now - link->asking_since);
        smpp_link_end(link, &reason);
    } else {
        if (probe_due(link) <= now) {
            send_header(link, SMPP_ENQUIRE_LINK, SMPP_ROK,
                        smpp_window_next_sequence(&link->window));
            link->probes++;
            link->probed_at = now;
            link->asking_since = MIN(link->asking_since, now);
        }
        expire_requests(link, now);
        unbind_if_settled(link);
    }
}
