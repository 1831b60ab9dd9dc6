#include "syntax/properties.h"

#include "base/reader.h"
#include "base/utf8.h"
#include "syntax/text_file.h"

#include <ctype.h>

enum {
    MOST_LINES = 1000000, /* other than blank ones and comments */
};

static bool is_blank(uint8_t character)
{
    return character == ' ' || character == '\t' || character == '\f';
}

static bool ends_in_lone_backslash(struct bytes line)
{
    size_t count = 0;
    while (count < line.size && line.data[line.size - 1 - count] == '\\')
        count++;
    return count % 2 == 1;
}

static bool is_setting(struct bytes line)
{
    return (bytes_starts_with(line, BYTES("outSms.")) ||
            bytes_starts_with(line, BYTES("sendium."))) &&
           memchr(line.data, '=', line.size) != NULL;
}

/* Joins `line` with those that continue it. */
static void join_lines(struct text_lines *lines, struct bytes line, struct buffer *joined,
                       struct problems *problems)
{
    buffer_clear(joined);
    while (ends_in_lone_backslash(line)) {
        /* Decoded text ends in a newline, so a byte follows every line. */
        if (line.data[line.size] != '\n') {
            line.size++; /* an escaped blank, which trimming took off */
            break;
        }
        buffer_append(joined, bytes_head(line, line.size - 1));
        if (!text_lines_next(lines, &line))
            return;
        if (is_setting(line))
            problems_error(problems, lines->place,
                           "this setting would be lost, as the line before ends in a backslash; "
                           "write that as \\\\");
    }
    buffer_append(joined, line);
}

static bool read_code_unit(struct reader *reader, uint32_t *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = hex_digit_value(reader_u8(reader));
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

/* What follows "\u": one UTF-16 unit, or the first of a pair. */
static bool unescape_unicode(struct reader *reader, struct buffer *out)
{
    uint32_t unit;
    if (!read_code_unit(reader, &unit) || unit == 0 || (unit >= 0xDC00 && unit <= 0xDFFF))
        return false;
    if (unit >= 0xD800 && unit <= 0xDBFF) {
        uint32_t low;
        if (!bytes_is(reader_bytes(reader, 2), "\\u") || !read_code_unit(reader, &low) ||
            low < 0xDC00 || low > 0xDFFF)
            return false;
        unit = 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
    }
    utf8_append(out, unit);
    return true;
}

/* Reads terminated text up to the first of `stops` that starts no escape. NULL at a bad escape. */
static const char *unescape(struct reader *reader, const char *stops, struct buffer *scratch,
                            struct arena *arena)
{
    static const char letters[] = "tnrf";
    static const char controls[] = "\t\n\r\f";
    buffer_clear(scratch);
    for (;;) {
        size_t plain = strcspn((const char *)reader->rest.data, stops);
        buffer_append(scratch, reader_bytes(reader, plain));
        if (!bytes_starts_with(reader->rest, BYTES("\\")))
            return arena_string(arena, buffer_bytes(scratch));

        uint8_t character = reader_u8(reader);
        if (reader->rest.size > 0)
            character = reader_u8(reader);
        const char *letter = strchr(letters, character);
        if (character != 'u')
            buffer_append_u8(scratch, letter ? (uint8_t)controls[letter - letters] : character);
        else if (!unescape_unicode(reader, scratch))
            return NULL;
    }
}

static void skip_separator(struct reader *reader)
{
    bool seen = false;
    while (reader->rest.size > 0) {
        uint8_t next = reader->rest.data[0];
        if (!seen && (next == '=' || next == ':'))
            seen = true;
        else if (!is_blank(next))
            return;
        reader_u8(reader);
    }
}

static int compare_properties(const void *left, const void *right)
{
    const struct property *a = left;
    const struct property *b = right;
    int order = strcmp(a->key, b->key);
    return order != 0 ? order : COMPARE(a->place.line, b->place.line);
}

void properties_sort(struct properties *properties)
{
    if (properties->count == 0)
        return;
    qsort(properties->items, properties->count, sizeof(struct property), compare_properties);
    size_t last = 0;
    EACH(property, *properties) {
        const struct property *kept = &properties->items[last];
        if (strcmp(kept->key, property->key) != 0)
            last++;
        else
            property->overrides =
                strcmp(kept->value, property->value) != 0 ? kept->place.line : kept->overrides;
        properties->items[last] = *property;
    }
    properties->count = last + 1;
}

static bool has_needless_escape(const char *value)
{
    for (const char *at = value; (at = strchr(at, '\\')) != NULL && at[1] != '\0'; at += 2) {
        if (strchr("tnrfu\\ :=#!", at[1]) == NULL)
            return true;
    }
    return false;
}

static bool parse_line(const char *line, struct property *property, struct buffer *scratch,
                       struct arena *arena)
{
    struct reader reader = reader_of(bytes_at(line, strlen(line)));
    property->key = unescape(&reader, "\\=: \t\f", scratch, arena);
    if (property->key == NULL)
        return false;
    skip_separator(&reader);
    property->lost_backslash = has_needless_escape((const char *)reader.rest.data);
    property->value = unescape(&reader, "\\", scratch, arena);
    return property->value != NULL;
}

struct properties properties_parse(const char *name, struct bytes text, struct arena *arena,
                                   struct problems *problems)
{
    ENSURE(text.size == 0 || bytes_ends_with(text, BYTES("\n")));
    struct properties properties = {0};
    struct text_lines lines = {.rest = text, .place.file = name};
    struct buffer joined = {0}, scratch = {0};
    size_t count = 0;
    struct bytes line;
    while (text_lines_next(&lines, &line)) {
        if (line.size == 0 || line.data[0] == '#' || line.data[0] == '!')
            continue;
        if (++count > MOST_LINES) {
            problems_error(problems, lines.place, "the file has over %d keys", MOST_LINES);
            properties.count = 0;
            break;
        }
        struct property property = {.place = lines.place};
        join_lines(&lines, line, &joined, problems);
        if (!parse_line(buffer_string(&joined), &property, &scratch, arena)) {
            problems_error(problems, property.place,
                           "\\u must be followed by the four hex digits of a character; "
                           "write a backslash as \\\\");
        } else if (joined.size > 0) {
            *ARRAY_ADD(arena, properties) = property;
        }
    }
    buffer_free(&joined);
    buffer_free(&scratch);
    properties_sort(&properties);
    return properties;
}

/* How many keys sort before `prefix`; if `past`, those that start with it count too. */
static size_t count_before(const struct properties *properties, struct bytes prefix, bool past)
{
    size_t first = 0;
    for (size_t end = properties->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        int order = strncmp(properties->items[middle].key, (const char *)prefix.data, prefix.size);
        if (order < 0 || (past && order == 0))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

struct properties properties_under(const struct properties *properties, const char *prefix)
{
    struct bytes start = bytes_at(prefix, strlen(prefix));
    size_t first = count_before(properties, start, false);
    if (first == properties->count ||
        strncmp(properties->items[first].key, prefix, start.size) != 0)
        return (struct properties){0};
    return (struct properties){properties->items + first,
                               count_before(properties, start, true) - first};
}

struct property *properties_find(const struct properties *properties, const char *key)
{
    struct properties run = properties_under(properties, key);
    return run.count > 0 && strcmp(run.items[0].key, key) == 0 ? &run.items[0] : NULL;
}

void properties_append(struct buffer *out, const char *key, const char *value)
{
    buffer_format(out, "%s=", key);
    for (const char *at = value; *at != '\0'; at++) {
        if (*at == '\\')
            buffer_append_string(out, "\\\\");
        else if (iscntrl((uint8_t)*at) || (*at == ' ' && (at == value || at[1] == '\0')))
            buffer_format(out, "\\u%04X", (unsigned)*at);
        else
            buffer_append_u8(out, (uint8_t)*at);
    }
    buffer_append_u8(out, '\n');
}
