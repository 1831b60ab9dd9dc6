/* A receipt as a GET of the sender's dlr-url, with Sendium's or Kannel's escapes filled in. */
#include "base/clock.h"
#include "formats/format.h"
#include "formats/url.h"
#include "smpp/protocol.h"

#include <inttypes.h>

/* The dlr-mask bit, except that an expiry is a plain failure. */
static unsigned status_number(const struct rpc_event *event, const struct envelope *envelope)
{
    bool knows_rejections =
        envelope->origin == ORIGIN_KANNEL || (envelope->receipt_mask & RECEIPT_REJECTED);
    if (event->kind == RECEIPT_EXPIRED ||
        (event->kind == RECEIPT_REJECTED && (event->from_receipt || !knows_rejections)))
        return RECEIPT_FAILED;
    return event->kind;
}

static struct bytes report_text(struct draft *draft, const struct rpc_event *event)
{
    if (event->from_receipt)
        return or_empty(event->text);
    if (event->kind == RECEIPT_SUBMITTED)
        return BYTES("ACK/");
    if (event->status != 0)
        return DRAFT_FORMAT(draft, "NACK/0x%08" PRIx32 "/%s", event->status,
                            smpp_status_meaning(event->status));
    return DRAFT_FORMAT(draft, "NACK/%.*s", BYTES_ARGUMENTS(event->text));
}

static struct bytes with_plus(struct draft *draft, struct bytes number)
{
    if (!bytes_starts_with(number, BYTES("00")))
        return number;
    number = bytes_skip(number, 2);
    return DRAFT_FORMAT(draft, "+%.*s", BYTES_ARGUMENTS(number));
}

void receipt_url_write(const struct notice *notice, struct draft *draft)
{
    const struct rpc_event *event = &notice->item->event;
    const struct envelope *envelope = notice->envelope;
    struct url_escapes escapes = {.keeps_colons = {['t'] = true, ['S'] = true}};
    struct bytes *values = escapes.values;
    unsigned status = status_number(event, envelope);

    values['d'] = DRAFT_FORMAT(draft, "%u", status);
    values['I'] = DRAFT_FORMAT(draft, "%s", message_id_format(event->message_id).text);
    values['F'] = status == RECEIPT_REJECTED ? BYTES("") : or_empty(event->provider_id);
    values['p'] = draft_address(draft, envelope->to);
    values['P'] = draft_address(draft, envelope->from);
    values['q'] = with_plus(draft, values['p']);
    values['Q'] = with_plus(draft, values['P']);
    values['i'] = or_empty(event->provider);
    values['n'] = or_empty(envelope->login);
    values['o'] = event->from_receipt ? or_empty(notice->system_id) : BYTES("");
    values['t'] = draft_time(draft, event->occurred_at, gmtime_r);
    values['T'] = DRAFT_FORMAT(draft, "%" PRId64, event->occurred_at / SECOND);
    values['A'] = values['a'] = values['b'] = escapes.words = report_text(draft, event);
    if (envelope->origin != ORIGIN_KANNEL)
        values['s'] = values['I'];
    url_expand(envelope->callback_url, &escapes, &draft->url);
}
