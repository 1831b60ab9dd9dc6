#include "syntax/key.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "syntax/cidr.h"
#include "syntax/values.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <inttypes.h>
#include <pcre2.h>

/* Far from overflow when it is added to an instant. */
#define LONGEST_DURATION (36500 * DAY)

enum {
    LONGEST_COMPARED_NAME = 100,
};

struct assignment {
    const struct key *key;
    void *field;
    struct arena *arena;
    struct error *error;
};

#define EXPECTED(to, ...) FAIL((to)->error, ERROR_INVALID, "expected " __VA_ARGS__)

static bool assign_text(const struct assignment *to, struct bytes value)
{
    if (to->key->most > 0 && value.size > (size_t)to->key->most)
        return EXPECTED(to, "at most %" PRId64 " bytes", to->key->most);
    *(const char **)to->field = arena_string(to->arena, value);
    return true;
}

static bool assign_pattern(const struct assignment *to, struct bytes value)
{
    int code;
    size_t offset;
    pcre2_code *pattern = pcre2_compile(value.data, value.size, 0, &code, &offset, NULL);
    if (pattern == NULL) {
        PCRE2_UCHAR cause[128];
        pcre2_get_error_message(code, cause, sizeof(cause));
        return EXPECTED(to, "a regular expression: %s at offset %zu", (char *)cause, offset);
    }
    pcre2_code_free(pattern);
    return assign_text(to, value);
}

static bool assign_url(const struct assignment *to, struct bytes value)
{
    return url_is_callable(value) ? assign_text(to, value)
                                  : EXPECTED(to, "an http:// or https:// URL with a host");
}

static bool assign_boolean(const struct assignment *to, struct bytes value)
{
    bool truth = bytes_equal_ignoring_case(value, BYTES("true"));
    *(bool *)to->field = truth;
    return truth || bytes_equal_ignoring_case(value, BYTES("false")) ||
           EXPECTED(to, "true or false");
}

static void store_integer(const struct assignment *to, int64_t number)
{
    switch (to->key->size) {
    case sizeof(uint8_t):
        *(uint8_t *)to->field = (uint8_t)number;
        break;
    case sizeof(uint16_t):
        *(uint16_t *)to->field = (uint16_t)number;
        break;
    case sizeof(uint32_t):
        *(uint32_t *)to->field = (uint32_t)number;
        break;
    default:
        *(int64_t *)to->field = number;
    }
}

static bool assign_choice(const struct assignment *to, struct bytes value)
{
    const char *const *choices = to->key->choices;
    for (int64_t i = 0; choices[i] != NULL; i++) {
        if (bytes_equal_ignoring_case(value, bytes_of(choices[i]))) {
            store_integer(to, i);
            return true;
        }
    }
    struct buffer list = {0};
    for (size_t i = 0; choices[i] != NULL; i++)
        buffer_format(&list, "%s%s", list.size > 0 ? ", " : "", choices[i]);
    error_set(to->error, ERROR_INVALID, "expected one of %s", buffer_string(&list));
    buffer_free(&list);
    return false;
}

/* Decimal, or hex after "0x", as SMPP's numbers are often given. */
static bool parse_integer(struct bytes text, int64_t *number)
{
    if (!bytes_equal_ignoring_case(bytes_head(text, 2), BYTES("0x")))
        return bytes_to_integer(text, number);
    *number = 0;
    for (size_t i = 2; i < text.size; i++) {
        int digit = hex_digit_value(text.data[i]);
        if (digit < 0 || *number > INT32_MAX)
            return false;
        *number = *number * 16 + digit;
    }
    return text.size > 2;
}

static bool assign_integer(const struct assignment *to, struct bytes value)
{
    const struct key *key = to->key;
    int64_t widest = key->size < sizeof(int64_t) ? (INT64_C(1) << key->size * 8) - 1 : INT64_MAX;
    int64_t most = key->most > 0 ? key->most : widest;
    int64_t number;
    if (parse_integer(value, &number) && number >= key->least && number <= most) {
        store_integer(to, number);
        return true;
    }
    if (most == INT64_MAX)
        return EXPECTED(to, "a whole number, at least %" PRId64, key->least);
    return EXPECTED(to, "a whole number from %" PRId64 " to %" PRId64, key->least, most);
}

static bool assign_duration(const struct assignment *to, struct bytes value)
{
    const struct key *key = to->key;
    int64_t duration;
    if (key->unit > 0 && bytes_to_integer(value, &duration)) {
        /* In Sendium's keys a negative time means what 0 does: no limit. */
        duration = MIN(MAX(duration, 0), LONGEST_DURATION / key->unit) * key->unit;
    } else if (!duration_parse(value, &duration) || duration > LONGEST_DURATION) {
        return EXPECTED(to, "a duration such as 500ms, 15s, 10m, 72h or 7d");
    }
    if (duration < key->least)
        return EXPECTED(to, "at least %" PRId64 "ms", key->least);
    store_integer(to, duration);
    return true;
}

static bool assign_size(const struct assignment *to, struct bytes value)
{
    int64_t size;
    if (!size_parse(value, &size))
        return EXPECTED(to, "a size such as 64KiB, 512MiB or 2GiB");
    if (size < to->key->least)
        return EXPECTED(to, "at least %" PRId64 " bytes", to->key->least);
    store_integer(to, size);
    return true;
}

static bool assign_rate(const struct assignment *to, struct bytes value)
{
    const char *text = arena_string(to->arena, value);
    char *end;
    double rate = strtod(text, &end);
    if (end == text || *end != '\0' || !(rate >= 0 && rate <= 1e9))
        return EXPECTED(to, "how many a second, or 0 for no limit");
    *(double *)to->field = rate;
    return true;
}

static bool add_string(const struct assignment *to, struct bytes item)
{
    struct string_list *list = to->field;
    *ARRAY_ADD(to->arena, *list) = arena_string(to->arena, item);
    return true;
}

static bool add_integer(const struct assignment *to, struct bytes item)
{
    struct integer_list *list = to->field;
    return parse_integer(item, ARRAY_ADD(to->arena, *list)) ||
           EXPECTED(to, "whole numbers with commas between them");
}

static bool add_pair(const struct assignment *to, struct bytes item)
{
    struct pair_list *list = to->field;
    struct bytes key;
    if (!bytes_split(&item, BYTES("_"), &key) || key.size == 0 || item.size == 0)
        return EXPECTED(to, "pairs such as 0_GSM,8_UCS-2");
    *ARRAY_ADD(to->arena, *list) =
        (struct pair){arena_string(to->arena, key), arena_string(to->arena, item)};
    return true;
}

static bool add_endpoint(const struct assignment *to, struct bytes item)
{
    struct endpoint_list *list = to->field;
    const uint8_t *colon = memrchr(item.data, ':', item.size);
    struct bytes host = bytes_head(item, colon ? (size_t)(colon - item.data) : 0);
    int64_t port;
    if (host.size == 0 || !bytes_to_integer(bytes_skip(item, host.size + 1), &port) || port < 1 ||
        port > UINT16_MAX)
        return EXPECTED(to, "host:port, with commas between several");
    if (bytes_starts_with(host, BYTES("[")) && bytes_ends_with(host, BYTES("]")))
        host = bytes_at(host.data + 1, host.size - 2);
    *ARRAY_ADD(to->arena, *list) = (struct endpoint){arena_string(to->arena, host), (uint16_t)port};
    return true;
}

static bool add_cidr(const struct assignment *to, struct bytes item)
{
    struct cidr_list *list = to->field;
    return cidr_parse(item, ARRAY_ADD(to->arena, *list)) ||
           EXPECTED(to, "addresses or ranges such as 192.0.2.0/24, with commas between them");
}

static bool add_tlv(const struct assignment *to, struct bytes item)
{
    static const struct named_tlv types[] = {
        {.name = "octetstring"},           {.name = "nulterminated", .terminated = true},
        {.name = "integer:1", .width = 1}, {.name = "integer:2", .width = 2},
        {.name = "integer:4", .width = 4},
    };
    struct tlv_list *list = to->field;
    struct bytes name, number;
    int64_t tag = 0;
    bool named = bytes_split(&item, BYTES(":"), &name) && name.size > 0 &&
                 bytes_split(&item, BYTES(":"), &number) && parse_integer(number, &tag) &&
                 tag > 0 && tag <= UINT16_MAX;
    for (size_t i = 0; named && i < COUNT_OF(types); i++) {
        if (bytes_is(item, types[i].name)) {
            *ARRAY_ADD(to->arena, *list) = (struct named_tlv){
                arena_string(to->arena, name), (uint16_t)tag, types[i].width, types[i].terminated};
            return true;
        }
    }
    return EXPECTED(to, "name:tag:type, where the type is octetstring, nulterminated, integer:1, "
                        "integer:2 or integer:4");
}

static const struct {
    bool (*assign)(const struct assignment *to, struct bytes value);
    bool is_list; /* `assign` takes one item */
} forms[KEY_FORM_COUNT] = {
    [KEY_TEXT] = {assign_text, false},         [KEY_VERBATIM] = {assign_text, false},
    [KEY_PATTERN] = {assign_pattern, false},   [KEY_BOOLEAN] = {assign_boolean, false},
    [KEY_CHOICE] = {assign_choice, false},     [KEY_INTEGER] = {assign_integer, false},
    [KEY_DURATION] = {assign_duration, false}, [KEY_SIZE] = {assign_size, false},
    [KEY_RATE] = {assign_rate, false},         [KEY_STRINGS] = {add_string, true},
    [KEY_INTEGERS] = {add_integer, true},      [KEY_PAIRS] = {add_pair, true},
    [KEY_ENDPOINTS] = {add_endpoint, true},    [KEY_CIDRS] = {add_cidr, true},
    [KEY_URL] = {assign_url, false},           [KEY_TLVS] = {add_tlv, true},
};

static bool assign_field(const struct key *key, const char *value, void *target,
                         struct arena *arena, struct error *error)
{
    struct assignment to = {key, (uint8_t *)target + key->offset, arena, error};
    struct bytes rest = bytes_of(value);
    if (!forms[key->form].is_list)
        return forms[key->form].assign(&to, rest);

    memset(to.field, 0, key->size);
    for (struct bytes item; bytes_split(&rest, BYTES(","), &item);) {
        item = bytes_trim(item);
        if (item.size > 0 && !forms[key->form].assign(&to, item))
            return false;
    }
    return true;
}

bool key_assign(const struct key *key, const char *value, void *target, struct arena *arena,
                struct error *error)
{
    return assign_field(key, value, target, arena, error) &&
           (key->check == NULL || key->check((uint8_t *)target + key->offset, error));
}

bool key_takes_blank(const struct key *key)
{
    return key->form == KEY_VERBATIM || forms[key->form].is_list;
}

size_t key_distance(const char *a, const char *b, size_t most_edits)
{
    size_t a_size = strnlen(a, LONGEST_COMPARED_NAME);
    size_t b_size = strnlen(b, LONGEST_COMPARED_NAME);
    if (MAX(a_size, b_size) - MIN(a_size, b_size) > most_edits)
        return SIZE_MAX;

    size_t row[LONGEST_COMPARED_NAME + 1];
    for (size_t j = 0; j <= b_size; j++)
        row[j] = j;
    for (size_t i = 0; i < a_size; i++) {
        size_t diagonal = row[0]++, least = row[0];
        for (size_t j = 0; j < b_size; j++) {
            size_t change = diagonal + (tolower((uint8_t)a[i]) != tolower((uint8_t)b[j]));
            size_t gap = MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = MIN(change, gap);
            least = MIN(least, row[j + 1]);
        }
        if (least > most_edits)
            return SIZE_MAX;
    }
    return row[b_size];
}

const struct key *key_nearest(struct key_table table, const char *name, size_t most_edits)
{
    const struct key *nearest = NULL;
    EACH(key, table) {
        size_t distance = key_distance(name, key->name, most_edits);
        if (distance < most_edits || (distance == most_edits && nearest == NULL)) {
            nearest = key;
            most_edits = distance;
        }
    }
    return nearest;
}
