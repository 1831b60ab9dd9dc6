#include "ingress/http/v1/draft.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "ingress/http/dialect/fields.h"
#include "sms/coding.h"

enum {
    LONGEST_NUMBER = 15, /* digits, in E.164 */
};

struct draft {
    struct envelope *envelope;
    struct arena *arena;
    struct refusal *refusal;
};

/* Unset for anything but a string. */
static struct bytes string_of(const json_t *value)
{
    return bytes_at(json_string_value(value), json_string_length(value));
}

/* Address books and word processors put the Unicode spaces, dashes and direction marks in. */
static bool is_separator(uint32_t character)
{
    return character == ' ' || character == '-' || character == '(' || character == ')' ||
           character == 0xA0 || (character >= 0x2009 && character <= 0x2013) ||
           (character >= 0x202A && character <= 0x202F);
}

/*
 * A number as people write it. A dot is no separator, as "447700900123.0" is not meant to gain a
 * digit, and the 0 of "+44 (0)7700" is dialled only at home: both are refused, not guessed at. So
 * are groups of more digits than any number has, which are two numbers.
 */
static bool read_number(struct bytes text, struct arena *arena, struct address *address)
{
    if (bytes_starts_with(text, BYTES("-")) || memmem(text.data, text.size, "(0)", 3) != NULL)
        return false;
    uint8_t *digits = ARENA_NEW(arena, uint8_t, text.size);
    size_t count = 0;
    bool plus = false, gap = false, grouped = false;
    for (uint32_t character; utf8_next(&text, &character);) {
        if (character >= '0' && character <= '9') {
            digits[count++] = (uint8_t)character;
            grouped = gap;
        } else if (character == '+' && count == 0 && !plus) {
            plus = true;
        } else if (is_separator(character)) {
            gap = count > 0;
        } else {
            return false;
        }
    }
    size_t prefix = bytes_starts_with(bytes_at(digits, count), BYTES("00")) ? 2 : 0;
    if (grouped && count - prefix > LONGEST_NUMBER)
        return false;
    *address = plus ? international_address(bytes_at(digits, count))
                    : (struct address){.text = bytes_at(digits, count)};
    return count > 0;
}

/* A string, or the digits of a whole number. */
static struct bytes address_text_of(const json_t *value, struct arena *arena)
{
    if (json_is_integer(value) && json_integer_value(value) >= 0)
        return bytes_of(arena_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value)));
    return string_of(value);
}

static bool read_from(struct draft *draft, const json_t *value)
{
    struct bytes text = bytes_trim(address_text_of(value, draft->arena));
    struct address *from = &draft->envelope->from;
    if (!bytes_starts_with(text, BYTES("+")) || !read_number(text, draft->arena, from))
        *from = (struct address){.text = text};
    return text.size > 0;
}

static bool read_to(struct draft *draft, const json_t *value)
{
    struct bytes text = bytes_trim(address_text_of(value, draft->arena));
    return text.size > 0 && read_number(text, draft->arena, &draft->envelope->to);
}

static bool read_text(struct draft *draft, const json_t *value)
{
    struct envelope *envelope = draft->envelope;
    if (!json_is_string(value) ||
        !body_from_utf8(string_of(value), NULL, draft->arena, envelope, draft->refusal))
        return false;
    envelope->data_coding = coding_build(envelope->alphabet, (struct coding_options){0});
    return true;
}

static bool read_priority(struct draft *draft, const json_t *value)
{
    for (int priority = 0; priority < PRIORITY_COUNT && json_is_number(value); priority++) {
        if (json_number_value(value) == priority) {
            draft->envelope->priority = (uint8_t)priority;
            return true;
        }
    }
    return false;
}

/* A date alone begins at another moment in every zone. */
static bool read_time(const json_t *value, int64_t *instant)
{
    return json_string_length(value) > strlen("2030-01-31") &&
           clock_parse(string_of(value), instant);
}

/* A time that has passed means now, and earns no place further up the queue. */
static bool read_send_at(struct draft *draft, const json_t *value)
{
    int64_t instant;
    if (!read_time(value, &instant))
        return false;
    draft->envelope->not_before = instant > draft->envelope->accepted_at ? instant : 0;
    return true;
}

static bool read_expires_at(struct draft *draft, const json_t *value)
{
    int64_t instant;
    if (!read_time(value, &instant))
        return false;
    /* 0 would mean that it has none, and an offset can reach a year of five digits. */
    const int64_t end_of_9999 = 253402300800 * SECOND - 1;
    draft->envelope->expires_at = MIN(MAX(instant, 1), end_of_9999);
    return true;
}

static bool read_reference(struct draft *draft, const json_t *value)
{
    draft->envelope->reference = string_of(value);
    return json_is_string(value) && json_string_length(value) <= REFERENCE_LONGEST;
}

static bool read_callback_url(struct draft *draft, const json_t *value)
{
    if (json_string_length(value) > 0) {
        draft->envelope->callback_url = string_of(value);
        draft->envelope->receipt_events = RECEIPT_ANY_FINAL;
    }
    return json_is_string(value);
}

#define A_TIME "an RFC 3339 time with its offset, such as 2030-01-31T09:30:00Z"

static const struct field {
    const char *name;
    bool required;
    enum refusal_cause cause;
    bool (*read)(struct draft *draft, const json_t *value);
    const char *expected; /* said if `read` fails and gives no refusal of its own */
} fields[] = {
    {"from", true, REFUSAL_SOURCE, read_from, "a name or a phone number"},
    {"to", true, REFUSAL_DESTINATION, read_to, "one phone number, such as +447700900123"},
    {"text", true, REFUSAL_BODY, read_text, "a string"},
    {"priority", false, REFUSAL_PRIORITY, read_priority, "the number 0, 1, 2 or 3"},
    {"send_at", false, REFUSAL_SCHEDULE, read_send_at, A_TIME},
    {"expires_at", false, REFUSAL_VALIDITY, read_expires_at, A_TIME},
    {"reference", false, REFUSAL_MALFORMED, read_reference, "a string of at most 256 bytes"},
    {"callback_url", false, REFUSAL_CALLBACK, read_callback_url, "a string"},
};

const char *draft_field_of(enum refusal_cause cause)
{
    if (cause == REFUSAL_CALLBACK_ADDRESS)
        cause = REFUSAL_CALLBACK;
    for (size_t i = 0; i < COUNT_OF(fields) && cause != REFUSAL_MALFORMED; i++) {
        if (fields[i].cause == cause)
            return fields[i].name;
    }
    return NULL;
}

/* COUNT_OF(fields) if there is no such field. */
static size_t index_of(const char *name)
{
    size_t index = 0;
    while (index < COUNT_OF(fields) && strcmp(fields[index].name, name) != 0)
        index++;
    return index;
}

const char *draft_find_unknown(json_t *message)
{
    const char *first = NULL;
    for (void *at = json_object_iter(message); at; at = json_object_iter_next(message, at)) {
        const char *name = json_object_iter_key(at);
        if (index_of(name) == COUNT_OF(fields) && (first == NULL || strcmp(name, first) < 0))
            first = name;
    }
    return first;
}

static bool read_field(struct draft *draft, const struct field *field, const json_t *value)
{
    struct refusal *refusal = draft->refusal;
    if (value == NULL || json_is_null(value))
        return !field->required || REFUSE(refusal, field->cause, "'%s' is missing", field->name);
    struct bytes text = string_of(value);
    if (text.size > 0 && memchr(text.data, '\0', text.size) != NULL)
        return REFUSE(refusal, field->cause, "'%s' holds a NUL or half of a surrogate pair",
                      field->name);

    refusal->cause = REFUSAL_NONE;
    if (field->read(draft, value))
        return true;
    if (refusal->cause == REFUSAL_NONE)
        refusal_set(refusal, field->cause, "'%s' must be %s", field->name, field->expected);
    return false;
}

bool draft_read(json_t *message, int64_t now, struct arena *arena, struct envelope *envelope,
                const char **field, struct refusal *refusal)
{
    *field = NULL;
    if (!json_is_object(message))
        return REFUSE(refusal, REFUSAL_MALFORMED,
                      "A message must be an object with from, to and text");
    const json_t *values[COUNT_OF(fields)] = {0};
    for (void *at = json_object_iter(message); at; at = json_object_iter_next(message, at)) {
        size_t index = index_of(json_object_iter_key(at));
        if (index == COUNT_OF(fields))
            return REFUSE(refusal, REFUSAL_MALFORMED,
                          "There is no such field; a message has from, to, text, priority, "
                          "send_at, expires_at, reference and callback_url");
        values[index] = json_object_iter_value(at);
    }

    envelope->origin = ORIGIN_JSON;
    envelope->accepted_at = now;
    envelope->priority = PRIORITY_DEFAULT;
    struct draft draft = {envelope, arena, refusal};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!read_field(&draft, &fields[i], values[i])) {
            *field = fields[i].name;
            return false;
        }
    }
    return true;
}
