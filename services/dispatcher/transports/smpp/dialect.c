#include "smpp-transport/dialect.h"

#include "config/provider_values.h"
#include "smpp/provider_id.h"
#include "smpp/tlv.h"
#include "sms/coding.h"
#include "sms/text.h"

#include <ctype.h>

enum {
    TON_ALPHANUMERIC = 5,
    GSM_UNDERSCORE = 0x11,
};

/* The value of the last pair whose key is this number, or NULL. */
static const char *find_by_octet(struct pair_list map, uint8_t wanted)
{
    const char *value = NULL;
    uint8_t key;
    EACH(pair, map)
        if (octet_parse(pair->key, &key) && key == wanted)
            value = pair->value;
    return value;
}

static bool is_mapped(const struct provider_settings *settings, uint8_t data_coding,
                      enum alphabet *alphabet)
{
    const char *name = find_by_octet(settings->more_charsets, data_coding);
    if (name == NULL)
        name = find_by_octet(settings->charsets, data_coding);
    return name != NULL && alphabet_from_name(bytes_of(name), alphabet);
}

enum alphabet dialect_alphabet(const struct provider_settings *settings, uint8_t data_coding)
{
    enum alphabet alphabet;
    if (is_mapped(settings, data_coding, &alphabet))
        return alphabet;
    bool has_default = is_mapped(settings, CODING_DEFAULT, &alphabet);
    return coding_alphabet(data_coding, has_default ? alphabet : ALPHABET_GSM);
}

static struct wanted_coding wanted_for(const struct provider_settings *settings, uint8_t type)
{
    struct wanted_coding wanted = {0};
    wanted.given = octet_parse(find_by_octet(settings->codings, type), &wanted.data_coding);
    wanted.alphabet = (uint8_t)dialect_alphabet(settings, wanted.data_coding);
    return wanted;
}

struct split_options dialect_split(const struct provider_settings *settings)
{
    static const enum split_method methods[] = {
        [CONCATENATE_UDH] = SPLIT_UDH,
        [CONCATENATE_SAR] = SPLIT_SAR,
        [CONCATENATE_PAYLOAD] = SPLIT_PAYLOAD,
    };
    return (struct split_options){
        .default_alphabet = dialect_alphabet(settings, CODING_DEFAULT),
        .text = wanted_for(settings, TYPE_TEXT),
        .unicode = wanted_for(settings, TYPE_UCS2),
        .binary = wanted_for(settings, TYPE_BINARY),
        .method = methods[settings->concatenation],
        .wide_reference = !settings->short_reference,
    };
}

static struct smpp_address address_for(struct address address, uint8_t ton, uint8_t npi)
{
    return address.typed ? (struct smpp_address){address.text, address.ton, address.npi}
                         : (struct smpp_address){address.text, ton, npi};
}

static struct smpp_address source_for(const struct provider_settings *settings, struct address from)
{
    for (size_t i = 0; settings->source_autodetect && i < from.text.size; i++)
        if (!isdigit(from.text.data[i]))
            return address_for(from, TON_ALPHANUMERIC, 0);
    return address_for(from, settings->source_ton, settings->source_npi);
}

/* What a setting gives for this message: itself, or the attribute that it names. May be empty. */
static struct bytes value_for(const char *setting, const struct envelope *envelope,
                              struct subject *subject)
{
    struct bytes name = attribute_named_by(setting);
    if (name.data == NULL)
        return bytes_of(setting);
    subject_begin(subject, envelope);
    struct bytes value = attribute_read_text(attribute_find(name), subject).text;
    /* That is how a field reads which the sender left out. */
    return bytes_is(value, "null") ? BYTES("") : value;
}

struct smpp_pdu dialect_submit(const struct provider_settings *settings,
                               const struct submission *submission, struct submit_storage *storage)
{
    const struct envelope *envelope = submission->envelope;
    const struct sms_part *content = submission->part;
    struct smpp_pdu pdu = {
        .command = SMPP_SUBMIT_SM,
        .service_type = envelope->service_type,
        .source = source_for(settings, envelope->from),
        .destination =
            address_for(envelope->to, settings->destination_ton, settings->destination_npi),
        .esm_class = settings->esm_class,
        .protocol_id = envelope->protocol_id,
        .priority_flag = envelope->priority_flag,
        .data_coding = content->data_coding,
        .short_message = content->short_message,
        .tlvs = content->tlvs,
    };
    int64_t priority;
    if (bytes_to_integer(value_for(settings->priority_flag, envelope, &storage->subject),
                         &priority))
        pdu.priority_flag = (uint8_t)MIN(MAX(priority, 0), UINT8_MAX);
    struct bytes service = value_for(settings->service_type, envelope, &storage->subject);
    if (service.size > 0)
        pdu.service_type = service;
    if (!settings->esm_class_override)
        pdu.esm_class |= content->esm_class;
    if (submission->wants_receipt)
        pdu.registered_delivery = SMPP_REGISTERED_FINAL;
    if (submission->wants_interim_receipts)
        pdu.registered_delivery |= SMPP_REGISTERED_INTERMEDIATE;
    if (envelope->expires_at != 0) {
        storage->validity = smpp_time_relative(submission->lifetime);
        pdu.validity_period = bytes_of(storage->validity.text);
    }
    return pdu;
}

/* `decimal_type` is the setting under which this side of the exchange is in decimal. */
static uint64_t correlate(const struct provider_settings *settings, struct bytes id,
                          enum provider_id_type decimal_type)
{
    enum smpp_id_base base = SMPP_ID_OPAQUE;
    if (settings->id_type != PROVIDER_ID_LITERAL)
        base = settings->id_type == decimal_type ? SMPP_ID_DECIMAL : SMPP_ID_HEX;

    struct smpp_normal_id storage;
    uint64_t group = bytes_hash(bytes_of(settings->id_group), 0);
    uint64_t hash = bytes_hash(smpp_id_normalize(id, base, &storage), group);
    return hash != 0 ? hash : 1;
}

uint64_t dialect_response_correlation(const struct provider_settings *settings, struct bytes id)
{
    return id.size > 0 ? correlate(settings, id, PROVIDER_ID_DECIMAL_THEN_HEX) : 0;
}

uint64_t dialect_receipt_correlation(const struct provider_settings *settings, struct bytes id)
{
    return correlate(settings, id, PROVIDER_ID_HEX_THEN_DECIMAL);
}

struct bytes dialect_receipt_id(const struct provider_settings *settings,
                                const struct smpp_receipt *receipt)
{
    /* A provider that changes base in the text often leaves the TLV as it was in its response. */
    bool tlv_is_as_in_response = settings->id_type != PROVIDER_ID_LITERAL &&
                                 correlate(settings, receipt->id, PROVIDER_ID_DECIMAL_THEN_HEX) ==
                                     dialect_receipt_correlation(settings, receipt->text_id);
    return tlv_is_as_in_response ? receipt->text_id : receipt->id;
}

/* data_coding is no guide: many providers repeat the message's, over a text in ASCII. */
static bool guess_alphabet(struct bytes text, enum alphabet *alphabet)
{
    bool wide = text.size >= 4 && text.data[0] == 0 && text.data[1] != 0 && text.data[2] == 0;
    *alphabet = wide ? ALPHABET_UCS2 : ALPHABET_GSM;
    struct bytes fields;
    return wide || (bytes_split(&text, BYTES("ext:"), &fields) && fields.size > 0 &&
                    memchr(fields.data, GSM_UNDERSCORE, fields.size) != NULL);
}

struct bytes dialect_receipt_text(const struct provider_settings *settings,
                                  const struct smpp_pdu *pdu, struct buffer *storage)
{
    struct bytes text = smpp_pdu_user_data(pdu);
    struct bytes payload = smpp_tlv_find(pdu->tlvs, SMPP_TAG_MESSAGE_PAYLOAD);
    if (payload.size > text.size)
        text = payload;
    /* The indicator may be the message's too, with no header behind it. */
    if ((pdu->esm_class & SMPP_ESM_UDHI) && text.size > 0 && text.data[0] > 0 && text.data[0] < ' ')
        text = bytes_skip(text, 1 + (size_t)text.data[0]);

    buffer_clear(storage);
    struct bytes charset = bytes_of(settings->receipt_charset);
    enum alphabet alphabet;
    struct error error;
    if (charset.size > 0 ? alphabet_from_name(charset, &alphabet) : guess_alphabet(text, &alphabet))
        text_decode(text, alphabet, storage);
    else if (charset.size == 0 || !text_from_charset(text, charset, storage, &error))
        return text;
    return buffer_bytes(storage);
}
