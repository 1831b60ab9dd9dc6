#include "base/bytes.h"

#include "base/memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct bytes bytes_head(struct bytes bytes, size_t size)
{
    return bytes_at(bytes.data, MIN(size, bytes.size));
}

struct bytes bytes_skip(struct bytes bytes, size_t size)
{
    size = MIN(size, bytes.size);
    return size == 0 ? bytes : bytes_at(bytes.data + size, bytes.size - size);
}

int bytes_compare(struct bytes a, struct bytes b)
{
    size_t shared = MIN(a.size, b.size);
    int order = shared == 0 ? 0 : memcmp(a.data, b.data, shared);
    return order != 0 ? order : COMPARE(a.size, b.size);
}

static int lower_case(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

bool bytes_equal_ignoring_case(struct bytes a, struct bytes b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++) {
        if (lower_case(a.data[i]) != lower_case(b.data[i]))
            return false;
    }
    return true;
}

bool bytes_starts_with(struct bytes bytes, struct bytes prefix)
{
    return bytes_equal(bytes_head(bytes, prefix.size), prefix);
}

bool bytes_ends_with(struct bytes bytes, struct bytes suffix)
{
    return bytes.size >= suffix.size &&
           bytes_equal(bytes_skip(bytes, bytes.size - suffix.size), suffix);
}

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct bytes bytes_trim(struct bytes bytes)
{
    while (bytes.size > 0 && is_blank(bytes.data[0]))
        bytes = bytes_skip(bytes, 1);
    while (bytes.size > 0 && is_blank(bytes.data[bytes.size - 1]))
        bytes.size--;
    return bytes;
}

/* Not memmem, for which AddressSanitizer checks all of the text, however early the find. */
static const uint8_t *find(struct bytes text, struct bytes separator)
{
    for (const uint8_t *found; (found = memchr(text.data, separator.data[0], text.size)) != NULL;
         text = bytes_skip(text, 1)) {
        text = bytes_skip(text, (size_t)(found - text.data));
        if (bytes_starts_with(text, separator))
            return found;
    }
    return NULL;
}

bool bytes_split(struct bytes *rest, struct bytes separator, struct bytes *field)
{
    if (rest->data == NULL)
        return false;
    const uint8_t *found = find(*rest, separator);
    if (found == NULL) {
        *field = *rest;
        *rest = (struct bytes){0};
    } else {
        *field = bytes_head(*rest, (size_t)(found - rest->data));
        *rest = bytes_skip(*rest, field->size + separator.size);
    }
    return true;
}

bool bytes_to_integer(struct bytes text, int64_t *value)
{
    bool negative = bytes_starts_with(text, BYTES("-"));
    if (negative || bytes_starts_with(text, BYTES("+")))
        text = bytes_skip(text, 1);
    if (text.size == 0)
        return false;

    int64_t total = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    *value = total;
    return true;
}

int hex_digit_value(uint8_t digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    int letter = lower_case(digit);
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

char *bytes_to_string(struct bytes bytes)
{
    char *text = memory_allocate(bytes.size + 1, 1);
    if (bytes.size > 0)
        memcpy(text, bytes.data, bytes.size);
    return text;
}

uint64_t bytes_hash(struct bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}
