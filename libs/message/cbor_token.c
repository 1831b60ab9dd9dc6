#include "message/cbor_token.h"

#include <cbor.h>

enum {
    DEEPEST_NESTING = 32
};

#define ON_NUMBER(name, type, token_kind)        \
    static void name(void *context, type number) \
    {                                            \
        struct token *token = context;           \
        token->kind = token_kind;                \
        token->number = number;                  \
    }

ON_NUMBER(on_unsigned8, uint8_t, TOKEN_UNSIGNED)
ON_NUMBER(on_unsigned16, uint16_t, TOKEN_UNSIGNED)
ON_NUMBER(on_unsigned32, uint32_t, TOKEN_UNSIGNED)
ON_NUMBER(on_unsigned64, uint64_t, TOKEN_UNSIGNED)
ON_NUMBER(on_negative8, uint8_t, TOKEN_NEGATIVE)
ON_NUMBER(on_negative16, uint16_t, TOKEN_NEGATIVE)
ON_NUMBER(on_negative32, uint32_t, TOKEN_NEGATIVE)
ON_NUMBER(on_negative64, uint64_t, TOKEN_NEGATIVE)
ON_NUMBER(on_array, size_t, TOKEN_ARRAY)
ON_NUMBER(on_map, size_t, TOKEN_MAP)
ON_NUMBER(on_tag, uint64_t, TOKEN_TAG)

static void on_bytes(void *context, cbor_data data, size_t size)
{
    struct token *token = context;
    token->kind = TOKEN_BYTES;
    token->bytes = bytes_at(data, size);
}

static void on_open(void *context)
{
    ((struct token *)context)->kind = TOKEN_OPEN;
}

static void on_break(void *context)
{
    ((struct token *)context)->kind = TOKEN_BREAK;
}

static const struct cbor_callbacks callbacks = {
    .uint8 = on_unsigned8,
    .uint16 = on_unsigned16,
    .uint32 = on_unsigned32,
    .uint64 = on_unsigned64,
    .negint8 = on_negative8,
    .negint16 = on_negative16,
    .negint32 = on_negative32,
    .negint64 = on_negative64,
    .byte_string = on_bytes,
    .byte_string_start = on_open,
    .string = cbor_null_string_callback,
    .string_start = on_open,
    .array_start = on_array,
    .indef_array_start = on_open,
    .map_start = on_map,
    .indef_map_start = on_open,
    .indef_break = on_break,
    .tag = on_tag,
    .float2 = cbor_null_float2_callback,
    .float4 = cbor_null_float4_callback,
    .float8 = cbor_null_float8_callback,
    .undefined = cbor_null_undefined_callback,
    .null = cbor_null_null_callback,
    .boolean = cbor_null_boolean_callback,
};

/* libcbor refuses the tags and simple values that it has no name for, though they are CBOR. */
static size_t read_unassigned(struct bytes input, struct token *token)
{
    uint8_t first = input.data[0];
    if (first >= 0xC6 && first <= 0xD4) {
        token->kind = TOKEN_TAG;
        return 1;
    }
    if (first >= 0xE0 && first <= 0xF3)
        return 1;
    return first == 0xF8 ? 2 : 0;
}

bool token_next(struct bytes *rest, struct token *token)
{
    *token = (struct token){0};
    if (rest->size == 0)
        return false;
    /* Most of an envelope's tokens are numbers that stand for themselves. */
    if (rest->data[0] < 24) {
        *token = (struct token){.kind = TOKEN_UNSIGNED, .number = rest->data[0]};
        *rest = bytes_at(rest->data + 1, rest->size - 1);
        return true;
    }

    struct cbor_decoder_result result =
        cbor_stream_decode(rest->data, rest->size, &callbacks, token);
    size_t size =
        result.status == CBOR_DECODER_FINISHED ? result.read : read_unassigned(*rest, token);
    if (size == 0 || size > rest->size || token->bytes.size > size)
        return false;
    *rest = bytes_at(rest->data + size, rest->size - size);
    return true;
}

static bool skip_content(struct bytes *rest, const struct token *token, unsigned depth)
{
    if (token->kind == TOKEN_BREAK || depth > DEEPEST_NESTING)
        return false;

    uint64_t items = token->kind == TOKEN_TAG ? 1 : 0;
    if (token->kind == TOKEN_ARRAY || token->kind == TOKEN_MAP) {
        if (token->number > rest->size)
            return false;
        items = token->number * (token->kind == TOKEN_MAP ? 2 : 1);
    }
    while (token->kind == TOKEN_OPEN || items-- > 0) {
        struct token inner;
        if (!token_next(rest, &inner))
            return false;
        if (token->kind == TOKEN_OPEN && inner.kind == TOKEN_BREAK)
            break;
        if (!skip_content(rest, &inner, depth + 1))
            return false;
    }
    return true;
}

bool token_skip_content(struct bytes *rest, const struct token *token)
{
    return skip_content(rest, token, 0);
}
