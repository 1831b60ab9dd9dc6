/* Optional parameters, which stay in their wire form: tag, length, value, and then the next. */
#pragma once

#include "base/buffer.h"

struct smpp_tlv {
    uint16_t tag;
    struct bytes value;
};

/* Takes one TLV off `rest`. False, with `rest` unchanged, when no whole one is left. */
bool smpp_tlv_next(struct bytes *rest, struct smpp_tlv *tlv);

/* The value of the first TLV with the tag, or unset bytes. */
struct bytes smpp_tlv_find(struct bytes tlvs, uint16_t tag);

/* The same as a number. Peers get widths wrong, so any from one to four octets will do. */
MUST_CHECK bool smpp_tlv_find_integer(struct bytes tlvs, uint16_t tag, uint32_t *value);

/* Values must be under 64 KiB. A string gets its NUL. */
void smpp_tlv_append(struct buffer *tlvs, uint16_t tag, struct bytes value);
void smpp_tlv_append_string(struct buffer *tlvs, uint16_t tag, struct bytes text);
void smpp_tlv_append_u8(struct buffer *tlvs, uint16_t tag, uint8_t value);
