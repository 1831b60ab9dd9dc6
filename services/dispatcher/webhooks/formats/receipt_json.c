/* A receipt as a signed POST of JSON, for a message that came by /v1/messages. */
#include "base/clock.h"
#include "formats/format.h"
#include "formats/signature.h"
#include "formats/url.h"

#include <inttypes.h>
#include <jansson.h>

/* The status that the event left its message in. */
static const char *status_word(const struct rpc_event *event)
{
    switch (event->kind) {
    case RECEIPT_DELIVERED:
        return "delivered";
    case RECEIPT_INTERIM:
    case RECEIPT_SUBMITTED:
        return "submitted";
    case RECEIPT_EXPIRED:
        return "expired";
    default:
        break;
    }
    /* From a provider, DELETED is a failure like any other. */
    if (!event->from_receipt && event->state == RPC_STATE_DELETED)
        return "cancelled";
    return event->state == RPC_STATE_UNKNOWN ? "unknown" : "failed";
}

/* Sets the three headers of Standard Webhooks, with the keys that the login has at this attempt. */
static void sign(const struct notice *notice, const struct signed_content *content,
                 struct draft *draft)
{
    draft->headers[0] = arena_format(&draft->arena, "webhook-id: %s", content->id);
    draft->headers[1] =
        arena_format(&draft->arena, "webhook-timestamp: %" PRId64, content->seconds);
    const struct credential *sender =
        credentials_find(notice->credentials, CREDENTIAL_HTTP, notice->envelope->login);
    if (sender == NULL || sender->callback_keys.count == 0)
        return;
    buffer_clear(&draft->text);
    buffer_append_string(&draft->text, "webhook-signature: ");
    signature_append(&draft->text, sender->callback_keys, content);
    draft->headers[2] = buffer_string(&draft->text);
}

void receipt_json_write(const struct notice *notice, struct draft *draft)
{
    const struct rpc_event *event = &notice->item->event;
    const struct envelope *envelope = notice->envelope;
    struct message_id_text id = message_id_format(notice->item->id);
    json_t *object = json_object();
    draft_set_string(draft, object, "event_id", bytes_of(id.text));
    draft_set_string(draft, object, "id", bytes_of(message_id_format(event->message_id).text));
    draft_set_string(draft, object, "status", bytes_of(status_word(event)));
    if (envelope->reference.data != NULL)
        draft_set_string(draft, object, "reference", envelope->reference);
    draft_set_string(draft, object, "from", draft_address(draft, envelope->from));
    draft_set_string(draft, object, "to", draft_address(draft, envelope->to));
    draft_set_string(draft, object, "occurred_at", bytes_of(clock_format(event->occurred_at).text));
    if (!event->from_receipt && event->text.size > 0)
        draft_set_string(draft, object, "reason", event->text);
    if ((event->kind & RECEIPT_ANY_FAILURE) != 0 && event->error.size > 0)
        draft_set_string(draft, object, "error", event->error);
    draft_post_json(draft, object);
    url_append_literal(&draft->url, envelope->callback_url);
    struct signed_content content = {id.text, notice->now / SECOND, buffer_bytes(&draft->body)};
    sign(notice, &content, draft);
}
