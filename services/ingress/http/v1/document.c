#include "ingress/http/v1/document.h"

#include "http/media_type.h"
#include "sms/text.h"

enum {
    LONGEST_QUOTED_NAME = 256,
    ESCAPE_SIZE = 6,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
};

/* An array or an object that is open. */
struct level {
    bool is_array;
    size_t index;      /* of the present element or member */
    struct bytes name; /* of the present member, with its quotes; unset before it is read */
};

/* Where a walk through the text has got to. It follows the structure, and judges no syntax. */
struct outline {
    struct level levels[DOCUMENT_DEEPEST];
    size_t depth;
    size_t values;
};

const char *pointer_to(const char *parent, const char *name, struct arena *arena)
{
    if (strlen(name) > LONGEST_QUOTED_NAME)
        return parent;
    struct buffer pointer = {0};
    buffer_format(&pointer, "%s/", parent);
    for (; *name != '\0'; name++) {
        if (*name == '~' || *name == '/')
            buffer_append_string(&pointer, *name == '~' ? "~0" : "~1");
        else
            buffer_append_u8(&pointer, (uint8_t)*name);
    }
    const char *copy = arena_string(arena, buffer_bytes(&pointer));
    buffer_free(&pointer);
    return copy;
}

/* As far in as the names can be read. */
static const char *pointer_of(const struct outline *outline, struct arena *arena)
{
    const char *pointer = "";
    for (size_t i = 0; i < outline->depth; i++) {
        const struct level *level = &outline->levels[i];
        if (level->is_array) {
            pointer = arena_format(arena, "%s/%zu", pointer, level->index);
            continue;
        }
        if (level->name.size > LONGEST_QUOTED_NAME)
            break;
        json_t *name =
            json_loadb((const char *)level->name.data, level->name.size, JSON_DECODE_ANY, NULL);
        if (name == NULL)
            break;
        pointer = pointer_to(pointer, json_string_value(name), arena);
        json_decref(name);
    }
    return pointer;
}

/* The string at the start of `text`, with its quotes; all of `text` if it does not end. */
static struct bytes leading_string(struct bytes text)
{
    const uint8_t *quote = text.data, *end = text.data + text.size;
    while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1))) != NULL) {
        bool escaped = false;
        for (const uint8_t *before = quote - 1; *before == '\\'; before--)
            escaped = !escaped;
        if (!escaped)
            return bytes_head(text, (size_t)(quote - text.data) + 1);
    }
    return text;
}

/* Returns NULL, or the limit at which it stopped. */
static const char *walk(struct bytes text, struct outline *outline)
{
    *outline = (struct outline){0};
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        struct level *level = outline->depth > 0 ? &outline->levels[outline->depth - 1] : NULL;
        if (byte == '"') {
            struct bytes string = leading_string(bytes_skip(text, at));
            if (level != NULL && level->name.data == NULL)
                level->name = string;
            at += string.size - 1;
        } else if (byte == '[' || byte == '{') {
            if (outline->depth == DOCUMENT_DEEPEST)
                return "The JSON is nested more than 16 deep";
            outline->levels[outline->depth++] = (struct level){.is_array = byte == '['};
            outline->values++;
        } else if ((byte == ']' || byte == '}') && level != NULL) {
            outline->depth--;
        } else if (byte == ',' && level != NULL) {
            level->name = (struct bytes){0};
            outline->values++;
            if (++level->index == DOCUMENT_LONGEST_ARRAY && level->is_array) {
                outline->depth--;
                return "An array may have at most 1,000 elements; send more in several requests";
            }
        }
        if (outline->values > DOCUMENT_MOST_VALUES)
            return "The JSON has more than 32,000 values";
    }
    return NULL;
}

static void explain(struct bytes text, const json_error_t *error, struct arena *arena,
                    struct v1_problem *problem)
{
    /* The parser's sentence ends with a quotation, which may be of a message's text. */
    struct bytes sentence = bytes_of(error->text), cause;
    (void)bytes_split(&sentence, BYTES(" near "), &cause);
    if (json_error_code(error) == json_error_invalid_utf8)
        cause = BYTES("it is not UTF-8, and the Content-Type names no other charset");
    else if (json_error_code(error) == json_error_premature_end_of_input)
        cause = BYTES("it ends too soon");

    struct outline outline;
    (void)walk(bytes_head(text, (size_t)error->position), &outline);
    *problem = (struct v1_problem){
        .status = 400,
        .detail = arena_format(arena, "The body is not valid JSON at line %d, column %d: %.*s",
                               error->line, error->column, BYTES_ARGUMENTS(cause)),
        .pointer = pointer_of(&outline, arena),
    };
}

/* The code unit of the \uXXXX that `text` starts with, or -1. */
static int escaped_unit(struct bytes text)
{
    if (text.size < ESCAPE_SIZE || !bytes_starts_with(text, BYTES("\\u")))
        return -1;
    int unit = 0;
    for (size_t i = 2; i < ESCAPE_SIZE; i++) {
        int digit = hex_digit_value(text.data[i]);
        if (digit < 0)
            return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

static bool is_surrogate(int unit, int first)
{
    return unit >= first && unit < first + 0x400;
}

/*
 * A client that cuts a text inside an emoji writes half a surrogate pair, for which the parser
 * would refuse the whole batch. Each becomes a NUL, which only its own message is refused for.
 */
static struct bytes without_lone_surrogates(struct bytes text, struct arena *arena)
{
    uint8_t *copy = memcpy(ARENA_NEW(arena, uint8_t, text.size), text.data, text.size);
    for (size_t at = 0; at < text.size; at += text.data[at] == '\\' ? 2 : 1) {
        int unit = escaped_unit(bytes_skip(text, at));
        if (is_surrogate(unit, HIGH_SURROGATE) &&
            is_surrogate(escaped_unit(bytes_skip(text, at + ESCAPE_SIZE)), LOW_SURROGATE))
            at += ESCAPE_SIZE;
        else if (is_surrogate(unit, HIGH_SURROGATE) || is_surrogate(unit, LOW_SURROGATE))
            memset(copy + at + 2, '0', ESCAPE_SIZE - 2);
    }
    return bytes_at(copy, text.size);
}

static json_t *load(struct bytes text, json_error_t *error)
{
    return json_loadb((const char *)text.data, text.size,
                      JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, error);
}

static json_t *parse(struct bytes text, struct arena *arena, struct v1_problem *problem)
{
    struct outline outline;
    const char *limit = walk(text, &outline);
    if (limit != NULL) {
        *problem = (struct v1_problem){
            .status = 400, .detail = limit, .pointer = pointer_of(&outline, arena)};
        return NULL;
    }
    json_error_t error;
    json_t *value = load(text, &error);
    if (value == NULL && json_error_code(&error) == json_error_invalid_syntax)
        value = load(without_lone_surrogates(text, arena), &error);
    if (value == NULL)
        explain(text, &error, arena, problem);
    return value;
}

/* Makes `text` UTF-8 without a byte order mark. A mark counts for more than the `charset`. */
static bool decode(struct bytes charset, struct bytes *text, struct buffer *converted,
                   struct v1_problem *problem)
{
    const struct bytes mark = BYTES("\xEF\xBB\xBF");
    if (bytes_starts_with(*text, BYTES("\xFF\xFE")) || bytes_starts_with(*text, BYTES("\xFE\xFF")))
        charset = BYTES("UTF-16");
    if (charset.size > 0 && !bytes_equal_ignoring_case(charset, BYTES("UTF-8")) &&
        !bytes_starts_with(*text, mark)) {
        struct error error;
        if (!text_from_charset(*text, charset, converted, &error)) {
            bool known = error.kind != ERROR_UNSUPPORTED;
            *problem = (struct v1_problem){.status = known ? 400 : 415,
                                           .detail = known ? "The body is not valid in its charset"
                                                           : "No such charset is known; use UTF-8"};
            return false;
        }
        *text = buffer_bytes(converted);
    }
    if (bytes_starts_with(*text, mark))
        *text = bytes_skip(*text, mark.size);
    return true;
}

json_t *document_read(struct bytes content_type, struct bytes body, struct arena *arena,
                      struct v1_problem *problem)
{
    /* No other type will do: a page on another site can make a browser send those unasked. */
    struct media_type media = media_type_read(content_type);
    if (!bytes_equal_ignoring_case(media.name, BYTES(HTTP_JSON))) {
        *problem =
            (struct v1_problem){.status = 415, .detail = "The Content-Type must be " HTTP_JSON};
        return NULL;
    }
    struct buffer converted = {0};
    json_t *value =
        decode(media.charset, &body, &converted, problem) ? parse(body, arena, problem) : NULL;
    buffer_free(&converted);
    return value;
}
