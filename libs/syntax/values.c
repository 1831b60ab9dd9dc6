#include "syntax/values.h"

#include "base/clock.h"

#include <ctype.h>

struct unit {
    const char *name;
    int64_t factor;
};

static const struct unit time_units[] = {
    {"ms", 1}, {"s", SECOND}, {"m", MINUTE}, {"h", HOUR}, {"d", DAY}, {0},
};

static const struct unit size_units[] = {
    {"", 1},
    {"B", 1},
    {"KiB", INT64_C(1) << 10},
    {"MiB", INT64_C(1) << 20},
    {"GiB", INT64_C(1) << 30},
    {"TiB", INT64_C(1) << 40},
    {"kB", 1000},
    {"MB", 1000000},
    {"GB", 1000000000},
    {"TB", 1000000000000},
    {0},
};

bool string_list_contains(struct string_list list, struct bytes text)
{
    EACH(item, list) {
        if (bytes_is(text, *item))
            return true;
    }
    return false;
}

bool integer_list_contains(struct integer_list list, int64_t value)
{
    EACH(item, list) {
        if (*item == value)
            return true;
    }
    return false;
}

/* The host and port of what follows "://". */
static struct bytes authority_of(struct bytes rest)
{
    size_t start = 0, end = 0;
    for (; end < rest.size && strchr("/?#", rest.data[end]) == NULL; end++) {
        if (rest.data[end] == '@')
            start = end + 1;
    }
    return bytes_skip(bytes_head(rest, end), start);
}

bool url_is_callable(struct bytes url)
{
    struct bytes scheme;
    if (!bytes_split(&url, BYTES("://"), &scheme) || url.size == 0 ||
        !(bytes_equal_ignoring_case(scheme, BYTES("http")) ||
          bytes_equal_ignoring_case(scheme, BYTES("https"))))
        return false;

    struct bytes rest = authority_of(url);
    bool bracketed = bytes_starts_with(rest, BYTES("["));
    const uint8_t *end = memchr(rest.data, bracketed ? ']' : ':', rest.size);
    struct bytes host = bytes_head(rest, end ? (size_t)(end - rest.data) + bracketed : rest.size);
    if (host.size == 0 || (bracketed && end == NULL) || memchr(host.data, ' ', host.size) != NULL)
        return false;
    rest = bytes_skip(rest, host.size);
    int64_t port;
    return rest.size == 0 || bytes_is(rest, ":") ||
           (rest.data[0] == ':' && bytes_to_integer(bytes_skip(rest, 1), &port) && port > 0 &&
            port <= UINT16_MAX);
}

/* Takes the leading digits, or all up to the next digit. */
static struct bytes take_run(struct bytes *text, bool digits)
{
    size_t size = 0;
    while (size < text->size && (isdigit(text->data[size]) != 0) == digits)
        size++;
    struct bytes run = bytes_head(*text, size);
    *text = bytes_skip(*text, size);
    return run;
}

static bool take_quantity(struct bytes *text, const struct unit *units, int64_t *quantity)
{
    int64_t number;
    if (!bytes_to_integer(take_run(text, true), &number))
        return false;
    struct bytes name = bytes_trim(take_run(text, false));
    for (const struct unit *unit = units; unit->name != NULL; unit++) {
        if (bytes_equal_ignoring_case(name, bytes_of(unit->name)))
            return !__builtin_mul_overflow(number, unit->factor, quantity);
    }
    return false;
}

bool duration_parse(struct bytes text, int64_t *duration)
{
    *duration = 0;
    if (bytes_is(text, "0"))
        return true;
    do {
        int64_t term;
        if (!take_quantity(&text, time_units, &term) ||
            __builtin_add_overflow(*duration, term, duration))
            return false;
    } while (text.size > 0);
    return true;
}

bool size_parse(struct bytes text, int64_t *size)
{
    return take_quantity(&text, size_units, size) && text.size == 0;
}
