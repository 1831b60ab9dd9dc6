#include "formats/url.h"

#include "base/utf8.h"

#include <ctype.h>

enum {
    ENCODED_SIZE = 3
};

static void append_encoded(struct buffer *out, uint8_t byte)
{
    buffer_append_u8(out, '%');
    buffer_append_hex(out, bytes_at(&byte, 1));
}

static void append_value(struct buffer *out, struct bytes value, bool keep_colons)
{
    /* In a path, these two would name another directory. */
    bool dot_segment = bytes_is(value, ".") || bytes_is(value, "..");
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = value.data[i];
        bool mark = byte != 0 && strchr("-_.!~*'()", byte) != NULL;
        if (isalnum(byte) || (mark && !dot_segment) || (byte == ':' && keep_colons))
            buffer_append_u8(out, byte);
        else if (byte == ' ')
            buffer_append_u8(out, '+');
        else
            append_encoded(out, byte);
    }
}

void url_append_value(struct buffer *out, struct bytes value)
{
    append_value(out, value, false);
}

void url_append_literal(struct buffer *out, struct bytes url)
{
    for (size_t i = 0; i < url.size; i++) {
        if (isgraph(url.data[i]))
            buffer_append_u8(out, url.data[i]);
        else
            append_encoded(out, url.data[i]);
    }
}

/* The length of the percent-encoded character at the start of `text`, or 0 if there is none. */
static size_t encoded_character_size(struct bytes text)
{
    uint8_t decoded[4];
    size_t size = 0;
    while (size < sizeof(decoded) && text.size >= ENCODED_SIZE && text.data[0] == '%') {
        int high = hex_digit_value(text.data[1]), low = hex_digit_value(text.data[2]);
        if (high < 0 || low < 0)
            break;
        decoded[size++] = (uint8_t)(high << 4 | low);
        text = bytes_skip(text, ENCODED_SIZE);
    }
    struct bytes rest = bytes_at(decoded, size);
    uint32_t code_point;
    return utf8_next(&rest, &code_point) ? (size - rest.size) * ENCODED_SIZE : 0;
}

static struct bytes take_word(struct bytes *rest)
{
    struct bytes word = BYTES("");
    bytes_split(rest, BYTES(" "), &word);
    *rest = rest->data != NULL ? bytes_trim(*rest) : BYTES("");
    return word;
}

/* Unset if the letter is no escape. */
static struct bytes value_of(const struct url_escapes *escapes, uint8_t letter,
                             struct bytes keyword, struct bytes *words_left)
{
    if (letter >= COUNT_OF(escapes->values))
        return bytes_of(NULL);
    if (escapes->values[letter].data != NULL || escapes->words.data == NULL)
        return escapes->values[letter];
    if (letter == 's' || letter == 'S')
        return take_word(words_left);
    if (letter == 'k')
        return keyword;
    return letter == 'r' ? *words_left : bytes_of(NULL);
}

void url_expand(struct bytes url, const struct url_escapes *escapes, struct buffer *out)
{
    struct bytes words = bytes_trim(escapes->words);
    struct bytes keyword = take_word(&words);
    while (url.size > 0) {
        uint8_t byte = url.data[0];
        uint8_t letter = byte == '%' && url.size > 1 ? url.data[1] : 0;
        size_t taken = letter != 0 ? encoded_character_size(url) : 0;
        struct bytes value =
            taken == 0 ? value_of(escapes, letter, keyword, &words) : bytes_of(NULL);
        if (taken > 0) {
            buffer_append(out, bytes_head(url, taken));
        } else if (letter == '%') {
            buffer_append_u8(out, '%');
            taken = 2;
        } else if (value.data != NULL) {
            append_value(out, value, escapes->keeps_colons[letter]);
            taken = 2;
        } else {
            url_append_literal(out, bytes_head(url, 1));
        }
        url = bytes_skip(url, MAX(taken, 1));
    }
}
