#include "smpp/tlv.h"

#include "base/error.h"
#include "base/reader.h"

bool smpp_tlv_next(struct bytes *rest, struct smpp_tlv *tlv)
{
    if (rest->size == 0)
        return false;
    struct reader reader = reader_of(*rest);
    tlv->tag = reader_u16(&reader);
    tlv->value = reader_bytes(&reader, reader_u16(&reader));
    if (reader.failed)
        return false;
    *rest = reader.rest;
    return true;
}

struct bytes smpp_tlv_find(struct bytes tlvs, uint16_t tag)
{
    for (struct smpp_tlv tlv; smpp_tlv_next(&tlvs, &tlv);)
        if (tlv.tag == tag)
            return tlv.value;
    return (struct bytes){0};
}

bool smpp_tlv_find_integer(struct bytes tlvs, uint16_t tag, uint32_t *value)
{
    struct bytes octets = smpp_tlv_find(tlvs, tag);
    if (octets.size == 0 || octets.size > sizeof(*value))
        return false;
    *value = 0;
    for (size_t i = 0; i < octets.size; i++)
        *value = *value << 8 | octets.data[i];
    return true;
}

static void append_head(struct buffer *tlvs, uint16_t tag, size_t size)
{
    ENSURE(size <= UINT16_MAX);
    buffer_append_u16(tlvs, tag);
    buffer_append_u16(tlvs, (uint16_t)size);
}

void smpp_tlv_append(struct buffer *tlvs, uint16_t tag, struct bytes value)
{
    append_head(tlvs, tag, value.size);
    buffer_append(tlvs, value);
}

void smpp_tlv_append_string(struct buffer *tlvs, uint16_t tag, struct bytes text)
{
    append_head(tlvs, tag, text.size + 1);
    buffer_append(tlvs, text);
    buffer_append_u8(tlvs, 0);
}

void smpp_tlv_append_u8(struct buffer *tlvs, uint16_t tag, uint8_t value)
{
    append_head(tlvs, tag, sizeof(value));
    buffer_append_u8(tlvs, value);
}
