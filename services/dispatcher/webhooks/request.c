#include "webhooks/request.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "callback/policy.h"
#include "http/callback_mark.h"
#include "smpp/protocol.h"
#include "sms/text.h"
#include "webhooks/signature.h"
#include "webhooks/url.h"
#include "json/append.h"

#include <inttypes.h>
#include <jansson.h>
#include <time.h>

#define FORMAT(request, ...) bytes_of(arena_format(&(request)->arena, __VA_ARGS__))

static struct bytes or_empty(struct bytes bytes)
{
    return bytes.data != NULL ? bytes : BYTES("");
}

static struct bytes format_time(struct webhook_request *request, int64_t instant,
                                struct tm *(*break_down)(const time_t *, struct tm *))
{
    time_t seconds = instant / SECOND;
    struct tm fields = {0};
    char text[32];
    break_down(&seconds, &fields);
    return arena_copy(&request->arena,
                      bytes_at(text, strftime(text, sizeof(text), "%F %T", &fields)));
}

/* What a peer sent need not be UTF-8, and is then read as Latin-1. */
static struct bytes as_utf8(struct webhook_request *request, struct bytes bytes)
{
    if (utf8_is_valid(bytes))
        return or_empty(bytes);
    buffer_clear(&request->text);
    text_decode(bytes, ALPHABET_LATIN1, &request->text);
    return arena_copy(&request->arena, buffer_bytes(&request->text));
}

static void set_string(struct webhook_request *request, json_t *object, const char *name,
                       struct bytes value)
{
    value = as_utf8(request, value);
    json_object_set_new(object, name, json_stringn((const char *)value.data, value.size));
}

static void post_json(struct webhook_request *request, json_t *object, struct http_call *call)
{
    buffer_append_json(&request->body, object, 0);
    json_decref(object);
    call->content_type = "application/json; charset=UTF-8";
}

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

static struct bytes report_text(struct webhook_request *request, const struct rpc_event *event)
{
    if (event->from_receipt)
        return or_empty(event->text);
    if (event->kind == RECEIPT_SUBMITTED)
        return BYTES("ACK/");
    if (event->status != 0)
        return FORMAT(request, "NACK/0x%08" PRIx32 "/%s", event->status,
                      smpp_status_meaning(event->status));
    return FORMAT(request, "NACK/%.*s", BYTES_ARGUMENTS(event->text));
}

static struct bytes as_given(struct webhook_request *request, struct address address)
{
    return FORMAT(request, "%s%.*s", address_prefix(&address), BYTES_ARGUMENTS(address.text));
}

static struct bytes with_plus(struct webhook_request *request, struct bytes number)
{
    if (!bytes_starts_with(number, BYTES("00")))
        return number;
    number = bytes_skip(number, 2);
    return FORMAT(request, "+%.*s", BYTES_ARGUMENTS(number));
}

static void expand_receipt(struct webhook_request *request, const struct rpc_event *event,
                           const struct envelope *envelope)
{
    struct url_escapes escapes = {.keeps_colons = {['t'] = true, ['S'] = true}};
    struct bytes *values = escapes.values;
    unsigned status = status_number(event, envelope);

    values['d'] = FORMAT(request, "%u", status);
    values['I'] = FORMAT(request, "%s", message_id_format(event->message_id).text);
    values['F'] = status == RECEIPT_REJECTED ? BYTES("") : or_empty(event->provider_id);
    values['p'] = as_given(request, envelope->to);
    values['P'] = as_given(request, envelope->from);
    values['q'] = with_plus(request, values['p']);
    values['Q'] = with_plus(request, values['P']);
    values['i'] = or_empty(event->provider);
    values['n'] = or_empty(envelope->login);
    struct bytes system_id = webhook_providers_find(&request->providers, event->provider).system_id;
    values['o'] = event->from_receipt ? or_empty(system_id) : BYTES("");
    values['t'] = format_time(request, event->occurred_at, gmtime_r);
    values['T'] = FORMAT(request, "%" PRId64, event->occurred_at / SECOND);
    values['A'] = values['a'] = values['b'] = escapes.words = report_text(request, event);
    if (envelope->origin != ORIGIN_KANNEL)
        values['s'] = values['I'];
    url_expand(envelope->callback_url, &escapes, &request->url);
}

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

static void post_receipt(struct webhook_request *request, const struct rpc_outbox_item *item,
                         const struct envelope *envelope, struct http_call *call)
{
    const struct rpc_event *event = &item->event;
    json_t *object = json_object();
    set_string(request, object, "event_id", bytes_of(message_id_format(item->id).text));
    set_string(request, object, "id", bytes_of(message_id_format(event->message_id).text));
    set_string(request, object, "status", bytes_of(status_word(event)));
    if (envelope->reference.data != NULL)
        set_string(request, object, "reference", envelope->reference);
    set_string(request, object, "from", as_given(request, envelope->from));
    set_string(request, object, "to", as_given(request, envelope->to));
    set_string(request, object, "occurred_at", bytes_of(clock_format(event->occurred_at).text));
    if (!event->from_receipt && event->text.size > 0)
        set_string(request, object, "reason", event->text);
    if ((event->kind & RECEIPT_ANY_FAILURE) != 0 && event->error.size > 0)
        set_string(request, object, "error", event->error);
    post_json(request, object, call);
    url_append_literal(&request->url, envelope->callback_url);
}

/* Sets the three headers of Standard Webhooks, with the keys that the login has at this attempt. */
static void sign(struct webhook_request *request, struct bytes login,
                 const struct signed_content *content, const char *headers[static 3])
{
    headers[0] = arena_format(&request->arena, "webhook-id: %s", content->id);
    headers[1] = arena_format(&request->arena, "webhook-timestamp: %" PRId64, content->seconds);
    const struct credential *sender =
        credentials_find(request->credentials, CREDENTIAL_HTTP, login);
    if (sender == NULL || sender->callback_keys.count == 0)
        return;
    buffer_clear(&request->text);
    buffer_append_string(&request->text, "webhook-signature: ");
    signature_append(&request->text, sender->callback_keys, content);
    headers[2] = buffer_string(&request->text);
}

static void append_form_field(struct buffer *form, const char *name, struct bytes value)
{
    if (value.size == 0)
        return;
    buffer_format(form, "%s%s=", form->size > 0 ? "&" : "", name);
    url_append_value(form, value);
}

/* Kannel's way to the octets: UCS-2 and binary as they came, and other text as UTF-8. */
static void offer_octets(struct webhook_request *request, const struct envelope *envelope,
                         struct bytes text, struct url_escapes *escapes)
{
    bool binary = envelope->alphabet == ALPHABET_BINARY;
    bool raw = binary || envelope->alphabet == ALPHABET_UCS2;
    escapes->values['b'] = or_empty(raw ? envelope->body : text);
    escapes->values['C'] = bytes_of(binary ? "8-BIT" : "UTF-16BE");
    if (!raw)
        escapes->values['C'] = BYTES("UTF-8");

    buffer_clear(&request->text);
    if (envelope->udh.size > 0)
        buffer_append_u8(&request->text, (uint8_t)envelope->udh.size);
    buffer_append(&request->text, envelope->udh);
    escapes->values['u'] = or_empty(arena_copy(&request->arena, buffer_bytes(&request->text)));
}

/* The body in hex if its text cannot stand for it, and otherwise nothing. */
static struct bytes undecodable_octets(struct webhook_request *request,
                                       const struct envelope *envelope)
{
    buffer_clear(&request->text);
    if (!text_is_valid(envelope->body, envelope->alphabet))
        buffer_append_hex(&request->text, envelope->body);
    return arena_copy(&request->arena, buffer_bytes(&request->text));
}

static void post_inbound(struct webhook_request *request, const struct rpc_event *event,
                         const struct envelope *envelope, struct http_call *call)
{
    text_decode(envelope->body, envelope->alphabet, &request->text);
    struct bytes text = arena_copy(&request->arena, buffer_bytes(&request->text));
    struct bytes time = format_time(request, envelope->accepted_at, localtime_r);
    const struct {
        const char *json_name, *form_name;
        uint8_t escape;
        struct bytes value;
    } fields[] = {
        {"from", "from", 'p', envelope->from.text},
        {"to", "to", 'P', envelope->to.text},
        {"text", "text", 'a', text},
        {"timestamp", "timestamp", 't',
         FORMAT(request, "%.*s.%03d", BYTES_ARGUMENTS(time),
                (int)(envelope->accepted_at % SECOND))},
        {"ingateway", "ingateway", 'i', envelope->ingress},
        {"messageCenter", "message_center", 'I', envelope->message_center},
        {"dataCoding", "coding", 'o', FORMAT(request, "%u", envelope->data_coding)},
    };

    struct url_escapes escapes = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        escapes.values[fields[i].escape] = as_utf8(request, fields[i].value);
    offer_octets(request, envelope, text, &escapes);
    struct webhook_provider provider =
        webhook_providers_find(&request->providers, envelope->ingress);
    url_expand(provider.url, &escapes, &request->url);
    struct bytes octets = undecodable_octets(request, envelope);

    if (provider.format == FORWARD_FORM) {
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            append_form_field(&request->body, fields[i].form_name,
                              escapes.values[fields[i].escape]);
        append_form_field(&request->body, "octets", octets);
        append_form_field(&request->body, "incomplete", bytes_of(event->incomplete ? "true" : ""));
        call->content_type = "application/x-www-form-urlencoded; charset=UTF-8";
        return;
    }
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        set_string(request, object, fields[i].json_name, fields[i].value);
    json_object_set_new(object, "dataCoding", json_integer(envelope->data_coding));
    if (octets.size > 0)
        set_string(request, object, "octets", octets);
    if (event->incomplete)
        json_object_set_new(object, "incomplete", json_true());
    post_json(request, object, call);
}

void webhook_request_build(struct webhook_request *request, const struct rpc_outbox_item *item,
                           const struct envelope *envelope, int64_t now, struct http_call *call)
{
    arena_reset(&request->arena);
    buffer_clear(&request->url);
    buffer_clear(&request->body);
    buffer_clear(&request->text);

    struct message_id_text id = message_id_format(item->id);
    call->headers[0] = arena_format(&request->arena, "X-Event-Id: %s", id.text);
    if (envelope->origin == ORIGIN_PROVIDER) {
        post_inbound(request, &item->event, envelope, call);
    } else if (envelope->origin == ORIGIN_JSON) {
        post_receipt(request, item, envelope, call);
        struct signed_content content = {id.text, now / SECOND, buffer_bytes(&request->body)};
        sign(request, envelope->login, &content, &call->headers[1]);
    } else {
        expand_receipt(request, &item->event, envelope);
    }
    if (callback_rule_of(envelope) != CALLBACK_RULE_OPERATOR)
        call->headers[4] = HTTP_CALLBACK_MARK_LINE;
    call->url = buffer_string(&request->url);
    call->body = buffer_bytes(&request->body);
}

void webhook_request_free(struct webhook_request *request)
{
    arena_free(&request->arena);
    buffer_free(&request->url);
    buffer_free(&request->body);
    buffer_free(&request->text);
}
