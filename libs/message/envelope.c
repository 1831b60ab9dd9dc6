#include "message/envelope.h"

#include "base/memory.h"
#include "message/cbor_token.h"

#include <cbor.h>
#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FORMAT_VERSION = 1,
    KEY_VERSION = 0,  /* the first entry */
    KEY_CHECKSUM = 1, /* the last entry, whose value is the last four bytes */
    CHECKSUM_SIZE = 4,
    MAP_HEAD_SIZE = 2,
    LONGEST_HEAD = 9,    /* of any CBOR item */
    USUAL_OVERHEAD = 80, /* the id, the numbers, the keys and the checksum */
};

enum field_kind {
    FIELD_NONE,
    FIELD_ID,
    FIELD_BYTES,
    FIELD_U8,
    FIELD_U16,
    FIELD_TIME
};

struct field {
    const char *name;
    enum field_kind kind;
    uint16_t offset;
    uint16_t largest; /* of a FIELD_U8 or FIELD_U16; the size of a FIELD_BYTES, unless 0 */
};

#define FIELD(member, kind, largest)                              \
    {                                                             \
#member, kind, offsetof(struct envelope, member), largest \
    }

/* By key. A key is never reused, and those below 24 take one byte. docs/envelope.md lists them. */
static const struct field fields[] = {
    [2] = FIELD(id, FIELD_ID, 0),
    [3] = FIELD(origin, FIELD_U8, ORIGIN_PROVIDER),
    [4] = FIELD(login, FIELD_BYTES, 0),
    [5] = FIELD(account, FIELD_BYTES, 0),
    [6] = FIELD(ingress, FIELD_BYTES, 0),
    [7] = FIELD(from.text, FIELD_BYTES, 0),
    [8] = FIELD(from.ton, FIELD_U8, UINT8_MAX),
    [9] = FIELD(from.npi, FIELD_U8, UINT8_MAX),
    [10] = FIELD(from.typed, FIELD_U8, 1),
    [11] = FIELD(to.text, FIELD_BYTES, 0),
    [12] = FIELD(to.ton, FIELD_U8, UINT8_MAX),
    [13] = FIELD(to.npi, FIELD_U8, UINT8_MAX),
    [14] = FIELD(to.typed, FIELD_U8, 1),
    [15] = FIELD(body, FIELD_BYTES, 0),
    [16] = FIELD(alphabet, FIELD_U8, ALPHABET_BINARY),
    [17] = FIELD(data_coding, FIELD_U8, UINT8_MAX),
    [18] = FIELD(priority, FIELD_U8, PRIORITY_COUNT - 1),
    [19] = FIELD(accepted_at, FIELD_TIME, 0),
    [20] = FIELD(expires_at, FIELD_TIME, 0),
    [21] = FIELD(receipt_events, FIELD_U8, UINT8_MAX),
    [22] = FIELD(receipt_mask, FIELD_U8, UINT8_MAX),
    [23] = FIELD(callback_url, FIELD_BYTES, 0),
    [24] = FIELD(not_before, FIELD_TIME, 0),
    [25] = FIELD(message_center, FIELD_BYTES, 0),
    [26] = FIELD(udh, FIELD_BYTES, 0),
    [27] = FIELD(tlvs, FIELD_BYTES, 0),
    [28] = FIELD(concatenation.reference, FIELD_U16, UINT16_MAX),
    [29] = FIELD(concatenation.wide, FIELD_U8, 1),
    [30] = FIELD(concatenation.total, FIELD_U8, UINT8_MAX),
    [31] = FIELD(concatenation.number, FIELD_U8, UINT8_MAX),
    [32] = FIELD(segments, FIELD_BYTES, 0),
    [33] = FIELD(protocol_id, FIELD_U8, UINT8_MAX),
    [34] = FIELD(esm_class, FIELD_U8, UINT8_MAX),
    [35] = FIELD(priority_flag, FIELD_U8, UINT8_MAX),
    [36] = FIELD(service_type, FIELD_BYTES, 0),
    [37] = FIELD(fields[0], FIELD_BYTES, 0),
    [38] = FIELD(fields[1], FIELD_BYTES, 0),
    [39] = FIELD(fields[2], FIELD_BYTES, 0),
    [40] = FIELD(fields[3], FIELD_BYTES, 0),
    [41] = FIELD(reference, FIELD_BYTES, REFERENCE_LONGEST),
    [42] = FIELD(not_before_is_relative, FIELD_U8, 1),
    [43] = FIELD(expiry_is_relative, FIELD_U8, 1),
    [44] = FIELD(callback_rule, FIELD_U8, CALLBACK_RULE_OPERATOR),
};

_Static_assert(sizeof(bool) == 1, "a bool is stored as a FIELD_U8");

static void append_head(struct buffer *out, size_t (*encode)(uint64_t, unsigned char *, size_t),
                        uint64_t number)
{
    uint8_t *at = buffer_reserve(out, LONGEST_HEAD);
    out->size += encode(number, at, LONGEST_HEAD);
}

static bool append_bytes(struct buffer *out, size_t key, struct bytes bytes)
{
    if (bytes.data == NULL)
        return false;
    append_head(out, cbor_encode_uint, key);
    uint8_t *at = buffer_reserve(out, LONGEST_HEAD);
    out->size += cbor_encode_bytestring_start(bytes.size, at, LONGEST_HEAD);
    buffer_append(out, bytes);
    return true;
}

static bool append_integer(struct buffer *out, size_t key, int64_t value)
{
    if (value == 0)
        return false;
    append_head(out, cbor_encode_uint, key);
    if (value > 0)
        append_head(out, cbor_encode_uint, (uint64_t)value);
    else
        append_head(out, cbor_encode_negint, (uint64_t)(-1 - value));
    return true;
}

/* False if the field was left out. */
static bool append_field(struct buffer *out, size_t key, const struct envelope *envelope)
{
    const void *member = (const char *)envelope + fields[key].offset;
    switch (fields[key].kind) {
    case FIELD_ID:
        return append_bytes(out, key, message_id_bytes(member));
    case FIELD_BYTES:
        return append_bytes(out, key, *(const struct bytes *)member);
    case FIELD_U8:
        return append_integer(out, key, *(const uint8_t *)member);
    case FIELD_U16:
        return append_integer(out, key, *(const uint16_t *)member);
    case FIELD_TIME:
        return append_integer(out, key, *(const int64_t *)member);
    case FIELD_NONE:
        break;
    }
    return false;
}

void envelope_encode(const struct envelope *envelope, struct buffer *out)
{
    /* The map's head has a fixed size, so that its count can be filled in afterwards. */
    size_t start = out->size;
    buffer_append(out, BYTES("\xB8\x00"));
    unsigned entries = 2;

    append_integer(out, KEY_VERSION, FORMAT_VERSION);
    for (size_t key = 0; key < COUNT_OF(fields); key++)
        entries += append_field(out, key, envelope) ? 1 : 0;
    out->data[start + MAP_HEAD_SIZE - 1] = (uint8_t)entries;

    append_head(out, cbor_encode_uint, KEY_CHECKSUM);
    buffer_append(out, BYTES("\x1A")); /* a 32-bit integer, however small its value */
    buffer_append_u32(out, XXH32(out->data + start, out->size - start, 0));
}

/* False if the value has the wrong type or is out of range. */
static bool set_field(struct envelope *envelope, const struct field *field,
                      const struct token *value)
{
    void *member = (char *)envelope + field->offset;
    bool small = value->kind == TOKEN_UNSIGNED && value->number <= field->largest;
    switch (field->kind) {
    case FIELD_ID:
        return message_id_from_bytes(value->bytes, member);
    case FIELD_BYTES:
        *(struct bytes *)member = value->bytes;
        return value->kind == TOKEN_BYTES &&
               (field->largest == 0 || value->bytes.size <= field->largest);
    case FIELD_U8:
        *(uint8_t *)member = small ? (uint8_t)value->number : 0;
        return small;
    case FIELD_U16:
        *(uint16_t *)member = (uint16_t)value->number;
        return small;
    case FIELD_TIME:
        if (value->number > INT64_MAX)
            return false;
        *(int64_t *)member =
            value->kind == TOKEN_NEGATIVE ? -1 - (int64_t)value->number : (int64_t)value->number;
        return value->kind == TOKEN_UNSIGNED || value->kind == TOKEN_NEGATIVE;
    case FIELD_NONE:
        break;
    }
    return false;
}

static bool malformed(struct error *error)
{
    return FAIL(error, ERROR_CORRUPT, "the envelope is not a well-formed map");
}

static bool read_entry(struct bytes *rest, struct envelope *envelope, struct error *error)
{
    struct token key, value;
    if (!token_next(rest, &key))
        return malformed(error);

    if (key.kind != TOKEN_UNSIGNED || key.number >= COUNT_OF(fields) ||
        fields[key.number].kind == FIELD_NONE) {
        return (token_skip_content(rest, &key) && token_next(rest, &value) &&
                token_skip_content(rest, &value)) ||
               malformed(error);
    }
    const struct field *field = &fields[key.number];
    if (!token_next(rest, &value) || !set_field(envelope, field, &value))
        return FAIL(error, ERROR_CORRUPT, "the envelope's %s is not valid", field->name);
    return true;
}

static bool checksum_matches(struct bytes encoded)
{
    if (encoded.data == NULL || encoded.size <= CHECKSUM_SIZE)
        return false;
    size_t covered = encoded.size - CHECKSUM_SIZE;
    struct reader stored = reader_of(bytes_skip(encoded, covered));
    return reader_u32(&stored) == XXH32(encoded.data, covered, 0);
}

static bool check_parts(const struct envelope *envelope, struct error *error)
{
    if (envelope->concatenation.number > envelope->concatenation.total)
        return FAIL(error, ERROR_CORRUPT, "the envelope's part number is above its total");

    struct reader segments = reader_of(envelope->segments);
    struct segment segment;
    size_t count = 0;
    while (segment_next(&segments, &segment))
        count++;
    if (segments.failed || count > MESSAGE_MOST_PARTS)
        return FAIL(error, ERROR_CORRUPT, "the envelope's segments are not valid");
    return true;
}

static bool take(struct bytes *rest, enum token_kind kind, uint64_t *number)
{
    struct token token;
    if (!token_next(rest, &token))
        return false;
    *number = token.number;
    return token.kind == kind;
}

bool envelope_decode(struct bytes encoded, struct envelope *envelope, struct error *error)
{
    *envelope = (struct envelope){0};
    if (!checksum_matches(encoded))
        return FAIL(error, ERROR_CORRUPT, "the envelope's checksum does not match");

    struct bytes rest = encoded;
    uint64_t entries, key, version;
    if (!take(&rest, TOKEN_MAP, &entries) || entries < 2 || !take(&rest, TOKEN_UNSIGNED, &key) ||
        key != KEY_VERSION || !take(&rest, TOKEN_UNSIGNED, &version) || version == 0)
        return malformed(error);
    if (version > FORMAT_VERSION)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "the envelope has format version %" PRIu64 ", and this release reads up to %d",
                    version, FORMAT_VERSION);

    /* The checksum's entry is skipped like any other that is not a field. */
    while (--entries > 0) {
        if (!read_entry(&rest, envelope, error))
            return false;
    }
    return rest.size == 0 ? check_parts(envelope, error) : malformed(error);
}

/* Unset if the field is of another kind. */
static struct bytes bytes_in(const struct envelope *envelope, const struct field *field)
{
    const void *member = (const char *)envelope + field->offset;
    return field->kind == FIELD_BYTES ? *(const struct bytes *)member : (struct bytes){0};
}

size_t envelope_rough_size(const struct envelope *envelope)
{
    size_t size = USUAL_OVERHEAD;
    for (size_t key = 0; key < COUNT_OF(fields); key++)
        size += bytes_in(envelope, &fields[key]).size;
    return size;
}

static bool repeats_previous(const struct envelope *envelopes, size_t index,
                             const struct field *field)
{
    if (index == 0)
        return false;
    struct bytes own = bytes_in(&envelopes[index], field);
    struct bytes previous = bytes_in(&envelopes[index - 1], field);
    return own.data == previous.data && own.size == previous.size;
}

/* Copies one field of each envelope to `room`, and returns the end of what it used. */
static uint8_t *copy_field(const struct envelope *envelopes, size_t count,
                           const struct field *field, struct envelope *copies, uint8_t *room)
{
    const uint8_t *copied = NULL;
    for (size_t i = 0; i < count; i++) {
        struct bytes *member = (void *)((char *)&copies[i] + field->offset);
        if (member->data == NULL)
            continue;
        if (!repeats_previous(envelopes, i, field)) {
            copied = memcpy(room, member->data, member->size);
            room += member->size;
        }
        member->data = copied;
    }
    return room;
}

struct envelope *envelopes_copy(const struct envelope *envelopes, size_t count)
{
    size_t size = count * sizeof(*envelopes);
    for (size_t key = 0; key < COUNT_OF(fields); key++) {
        for (size_t i = 0; i < count && fields[key].kind == FIELD_BYTES; i++) {
            if (!repeats_previous(envelopes, i, &fields[key]))
                size += bytes_in(&envelopes[i], &fields[key]).size;
        }
    }
    struct envelope *copies = memory_resize(NULL, MAX(size, 1), 1);
    for (size_t i = 0; i < count; i++)
        copies[i] = envelopes[i];
    uint8_t *room = (uint8_t *)(copies + count);
    for (size_t key = 0; key < COUNT_OF(fields); key++) {
        if (fields[key].kind == FIELD_BYTES)
            room = copy_field(envelopes, count, &fields[key], copies, room);
    }
    return copies;
}

struct envelope envelope_summary(const struct envelope *envelope)
{
    struct envelope summary = *envelope;
    summary.body = summary.udh = summary.tlvs = (struct bytes){0};
    return summary;
}

bool envelope_wants_receipt(const struct envelope *envelope)
{
    /* A /v1 client may ask for the status at any time, without having said so. */
    return envelope->origin == ORIGIN_JSON ||
           (envelope->receipt_events & ~(RECEIPT_SUBMITTED | RECEIPT_REJECTED)) != 0;
}

const char *address_prefix(const struct address *address)
{
    return address->typed && address->ton == TON_INTERNATIONAL ? "+" : "";
}

bool envelope_has_listener(const struct envelope *envelope)
{
    return envelope->receipt_events != 0 || envelope_wants_receipt(envelope);
}

void segment_append(struct buffer *segments, const struct segment *segment)
{
    ENSURE(segment->udh.size <= UINT8_MAX);
    buffer_append(segments, message_id_bytes(&segment->id));
    buffer_append_u32(segments, segment->body_size);
    buffer_append_u8(segments, segment->receipt_events);
    buffer_append_u8(segments, (uint8_t)segment->udh.size);
    buffer_append(segments, segment->udh);
}

bool segment_next(struct reader *segments, struct segment *segment)
{
    if (segments->rest.size == 0)
        return false;
    struct bytes id = reader_bytes(segments, sizeof(segment->id.bytes));
    segment->body_size = reader_u32(segments);
    segment->receipt_events = reader_u8(segments);
    segment->udh = reader_bytes(segments, reader_u8(segments));
    return !segments->failed && message_id_from_bytes(id, &segment->id);
}
