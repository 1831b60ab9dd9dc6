#include "formats/inbound.h"

#include "base/clock.h"
#include "formats/url.h"
#include "sms/text.h"

/* Kannel's way to the octets: UCS-2 and binary as they came, and other text as UTF-8. */
static void offer_octets(struct draft *draft, const struct envelope *envelope, struct bytes text,
                         struct url_escapes *escapes)
{
    bool binary = envelope->alphabet == ALPHABET_BINARY;
    bool raw = binary || envelope->alphabet == ALPHABET_UCS2;
    escapes->values['b'] = or_empty(raw ? envelope->body : text);
    escapes->values['C'] = bytes_of(binary ? "8-BIT" : "UTF-16BE");
    if (!raw)
        escapes->values['C'] = BYTES("UTF-8");

    buffer_clear(&draft->text);
    if (envelope->udh.size > 0)
        buffer_append_u8(&draft->text, (uint8_t)envelope->udh.size);
    buffer_append(&draft->text, envelope->udh);
    escapes->values['u'] = or_empty(arena_copy(&draft->arena, buffer_bytes(&draft->text)));
}

static struct bytes undecodable_octets(struct draft *draft, const struct envelope *envelope)
{
    buffer_clear(&draft->text);
    if (!text_is_valid(envelope->body, envelope->alphabet))
        buffer_append_hex(&draft->text, envelope->body);
    return arena_copy(&draft->arena, buffer_bytes(&draft->text));
}

struct inbound_fields inbound_begin(const struct notice *notice, struct draft *draft)
{
    const struct envelope *envelope = notice->envelope;
    text_decode(envelope->body, envelope->alphabet, &draft->text);
    struct bytes text = arena_copy(&draft->arena, buffer_bytes(&draft->text));
    struct bytes time = draft_time(draft, envelope->accepted_at, localtime_r);
    struct inbound_fields fields = {
        .items = {
            {"from", "from", 'p', envelope->from.text},
            {"to", "to", 'P', envelope->to.text},
            {"text", "text", 'a', text},
            {"timestamp", "timestamp", 't',
             DRAFT_FORMAT(draft, "%.*s.%03d", BYTES_ARGUMENTS(time),
                          (int)(envelope->accepted_at % SECOND))},
            {"ingateway", "ingateway", 'i', envelope->ingress},
            {"messageCenter", "message_center", 'I', envelope->message_center},
            {"dataCoding", "coding", 'o', DRAFT_FORMAT(draft, "%u", envelope->data_coding)},
        }};
    fields.octets = undecodable_octets(draft, envelope);

    struct url_escapes escapes = {0};
    for (struct inbound_field *field = fields.items; field < fields.items + INBOUND_FIELD_COUNT;
         field++)
        escapes.values[field->escape] = field->value = draft_utf8(draft, field->value);
    offer_octets(draft, envelope, text, &escapes);
    url_expand(notice->forward_url, &escapes, &draft->url);
    return fields;
}
