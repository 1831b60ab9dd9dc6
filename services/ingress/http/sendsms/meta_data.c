#include "ingress/http/sendsms/meta_data.h"

#include "http/form.h"
#include "smpp/protocol.h"
#include "smpp/tlv.h"
#include "sms/coding.h"

enum {
    TON_NATIONAL = 2,
    LONGEST_TLVS = 1024,
};

static void set_ton(struct address *address, uint8_t ton)
{
    address->ton = ton;
    address->npi = NPI_ISDN;
    address->typed = true;
}

static void set_npi(struct address *address, uint8_t npi)
{
    if (!address->typed)
        set_ton(address, TON_NATIONAL);
    address->npi = npi;
}

static void set_source_ton(struct envelope *envelope, uint8_t ton)
{
    set_ton(&envelope->from, ton);
}

static void set_destination_ton(struct envelope *envelope, uint8_t ton)
{
    set_ton(&envelope->to, ton);
}

static void set_source_npi(struct envelope *envelope, uint8_t npi)
{
    set_npi(&envelope->from, npi);
}

static void set_destination_npi(struct envelope *envelope, uint8_t npi)
{
    set_npi(&envelope->to, npi);
}

static void set_data_coding(struct envelope *envelope, uint8_t data_coding)
{
    envelope->data_coding = data_coding;
    /* Under a coding that contradicts them, the sender's bytes go as given. */
    if (coding_alphabet(data_coding, ALPHABET_GSM) != envelope->alphabet)
        envelope->alphabet = ALPHABET_BINARY;
}

/* Applied in this order. A TON or an NPI alone brings Kannel's default for the other. */
static const struct {
    const char *name;
    void (*set)(struct envelope *envelope, uint8_t value);
} overrides[] = {
    {"source_addr_ton", set_source_ton}, {"dest_addr_ton", set_destination_ton},
    {"source_addr_npi", set_source_npi}, {"dest_addr_npi", set_destination_npi},
    {"data_coding", set_data_coding},
};

struct fields {
    struct form_field *items;
    size_t count;
};

static bool read_fields(struct bytes rest, struct arena *arena, struct fields *fields)
{
    struct bytes before, group;
    bytes_split(&rest, BYTES("?smpp?"), &before);
    if (!bytes_split(&rest, BYTES("?"), &group))
        return true;
    for (struct form_field field; form_next(&group, arena, &field);) {
        if (fields->count == FORM_MOST_FIELDS)
            return false;
        *ARRAY_ADD(arena, *fields) = field;
    }
    return true;
}

static struct bytes find(struct fields fields, const char *name)
{
    EACH(field, fields) {
        if (bytes_is(field->name, name))
            return field->value;
    }
    return bytes_of(NULL);
}

static bool read_unsigned(struct bytes text, size_t width, int64_t *number)
{
    return bytes_to_integer(text, number) && *number >= 0 && *number >> (8 * width) == 0;
}

static bool override_fields(struct fields fields, struct envelopes envelopes)
{
    for (size_t i = 0; i < COUNT_OF(overrides); i++) {
        struct bytes text = find(fields, overrides[i].name);
        int64_t value;
        if (text.data == NULL)
            continue;
        if (!read_unsigned(text, 1, &value))
            return false;
        EACH(envelope, envelopes)
            overrides[i].set(envelope, (uint8_t)value);
    }
    return true;
}

/* The dispatcher writes these itself, when it splits. */
static bool carries_content(uint16_t tag)
{
    return tag == SMPP_TAG_MESSAGE_PAYLOAD || tag == SMPP_TAG_SAR_MSG_REF_NUM ||
           tag == SMPP_TAG_SAR_TOTAL_SEGMENTS || tag == SMPP_TAG_SAR_SEGMENT_SEQNUM;
}

static bool append_tlv(struct buffer *tlvs, const struct named_tlv *tlv, struct bytes text)
{
    if (carries_content(tlv->tag) || tlvs->size + text.size > LONGEST_TLVS)
        return false;
    if (tlv->terminated) {
        smpp_tlv_append_string(tlvs, tlv->tag, text);
        return memchr(text.data, 0, text.size) == NULL;
    }
    uint8_t octets[sizeof(uint32_t)];
    if (tlv->width > 0) {
        int64_t number;
        if (!read_unsigned(text, tlv->width, &number))
            return false;
        for (size_t i = tlv->width; i-- > 0; number >>= 8)
            octets[i] = (uint8_t)number;
        text = bytes_at(octets, tlv->width);
    }
    smpp_tlv_append(tlvs, tlv->tag, text);
    return true;
}

static bool add_tlvs(struct fields fields, struct tlv_list known, struct arena *arena,
                     struct envelopes envelopes)
{
    struct buffer tlvs = {0};
    bool valid = true;
    EACH(tlv, known) {
        struct bytes text = find(fields, tlv->name);
        valid = valid && (text.data == NULL || append_tlv(&tlvs, tlv, text));
    }
    struct bytes kept = arena_copy(arena, buffer_bytes(&tlvs));
    buffer_free(&tlvs);
    EACH(envelope, envelopes)
        envelope->tlvs = kept;
    return valid;
}

bool meta_data_apply(const struct parameters *parameters, struct arena *arena,
                     struct envelopes envelopes, struct refusal *refusal)
{
    struct bytes text = parameters->values[PARAMETER_META_DATA];
    if (text.size == 0)
        return true;
    struct fields fields = {0};
    const char *advice = NULL;
    if (!read_fields(text, arena, &fields))
        advice = "it has more than 100 values";
    else if (!override_fields(fields, envelopes))
        advice = "a TON, an NPI or data_coding must be a number from 0 to 255";
    else if (!add_tlvs(fields, parameters->tlvs, arena, envelopes))
        advice = "TLVs must fit their types and 1 KiB, and cannot be SAR or message_payload";
    return advice == NULL || parameters_refuse(parameters, PARAMETER_META_DATA, advice, refusal);
}
