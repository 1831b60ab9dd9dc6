#include "operator/csv.h"

#include "base/utf8.h"

static bool begins_formula(struct bytes text)
{
    /* East Asian spreadsheets take the full-width forms too. */
    static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (text.data[0] == (uint8_t)signs[i][0] && bytes_starts_with(text, bytes_of(signs[i])))
            return true;
    }
    return false;
}

void csv_append_cell(struct buffer *out, struct bytes text)
{
    struct buffer printable = {0};
    utf8_append_printable(&printable, text);
    bool quoted = strpbrk(buffer_string(&printable), ",;\"") != NULL;
    if (quoted)
        buffer_append_u8(out, '"');

    /* Where the comma is the decimal sign, a spreadsheet splits at ";", in spite of our quotes. */
    bool may_begin_cell = true;
    for (text = buffer_bytes(&printable); text.size > 0; text = bytes_skip(text, 1)) {
        uint8_t byte = text.data[0];
        if (may_begin_cell && begins_formula(text))
            buffer_append_u8(out, '\'');
        if (byte == '"')
            buffer_append_u8(out, '"');
        buffer_append_u8(out, byte);
        may_begin_cell = byte == ';' || (may_begin_cell && (byte == ' ' || byte == '"'));
    }
    if (quoted)
        buffer_append_u8(out, '"');
    buffer_free(&printable);
}
