#include "routing/condition.h"

#include "base/memory.h"

#include <math.h>

/* The outcomes of comparing the attribute with the value, as bits that an operator accepts. */
enum {
    LESS = 1 << 0,
    EQUAL = 1 << 1,
    GREATER = 1 << 2,
};

enum operation {
    ALWAYS,
    IS_UNSET,
    IS_TRUE,
    IS_FALSE,
    TEXT_EQUALS,
    TEXT_EQUALS_IGNORING_CASE,
    TEXT_STARTS_WITH,
    TEXT_ENDS_WITH,
    TEXT_MATCHES,
    TEXT_ORDER,
    NUMBER_ORDER, /* the name may be followed by a suffix */
};

static const struct comparison {
    const char *name;
    enum operation operation;
    unsigned accepted;
} comparisons[] = {
    {"default", ALWAYS, 0},
    {"isNull", IS_UNSET, 0},
    {"isTrue", IS_TRUE, 0},
    {"isFalse", IS_FALSE, 0},
    {"equals", TEXT_EQUALS, 0},
    {"equalsIgnoreCase", TEXT_EQUALS_IGNORING_CASE, 0},
    {"startsWith", TEXT_STARTS_WITH, 0},
    {"endsWith", TEXT_ENDS_WITH, 0},
    {"matches", TEXT_MATCHES, 0},
    {"greaterThan", TEXT_ORDER, GREATER},
    {"greaterEqual", TEXT_ORDER, GREATER | EQUAL},
    {"lessThan", TEXT_ORDER, LESS},
    {"lessEqual", TEXT_ORDER, LESS | EQUAL},
    {"==", NUMBER_ORDER, EQUAL},
    {">", NUMBER_ORDER, GREATER},
    {">=", NUMBER_ORDER, GREATER | EQUAL},
    {"<", NUMBER_ORDER, LESS},
    {"<=", NUMBER_ORDER, LESS | EQUAL},
};

static const struct suffix {
    const char *name;
    unsigned types; /* enum value_type bits: the attributes that it fits */
    int64_t least, most;
} suffixes[] = {
    {"", VALUE_INTEGER | VALUE_BYTE, INT32_MIN, INT32_MAX},
    {"i", VALUE_INTEGER | VALUE_BYTE, INT32_MIN, INT32_MAX},
    {"l", VALUE_LONG, INT64_MIN, INT64_MAX},
    {"b", VALUE_BYTE, INT8_MIN, INT8_MAX},
    {"f", VALUE_FLOAT, 0, 0},
    {"s", 0, 0, 0},
    {"c", 0, 0, 0},
};

static const struct comparison *find_comparison(struct bytes name, const struct suffix **suffix)
{
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        struct bytes stem = bytes_of(comparisons[i].name);
        if (!bytes_starts_with(name, stem))
            continue;
        size_t allowed = comparisons[i].operation == NUMBER_ORDER ? COUNT_OF(suffixes) : 1;
        for (*suffix = suffixes; *suffix < suffixes + allowed; ++*suffix)
            if (bytes_is(bytes_skip(name, stem.size), (*suffix)->name))
                return &comparisons[i];
    }
    return NULL;
}

static bool parse_real(struct bytes text, double *real)
{
    char *copy = bytes_to_string(text), *end;
    *real = strtod(copy, &end);
    bool whole = text.size > 0 && end == copy + text.size && isfinite(*real);
    free(copy);
    return whole;
}

static bool refuse_suffix(const struct condition *condition, const struct suffix *suffix,
                          struct error *error)
{
    const struct attribute *attribute = condition->attribute;
    const char *stem = condition->comparison->name;
    const struct suffix *fitting = suffixes;
    while (fitting < suffixes + COUNT_OF(suffixes) && !(fitting->types & attribute->type))
        fitting++;
    bool numeric = fitting < suffixes + COUNT_OF(suffixes);
    return FAIL(error, ERROR_INVALID, "the operator %s%s does not fit %s, which is %s; use %s%s",
                stem, suffix->name, attribute->name, value_type_name(attribute->type),
                numeric ? stem : "equals", numeric ? fitting->name : " or another text operator");
}

static bool parse_number(struct condition *condition, const struct suffix *suffix,
                         struct error *error)
{
    const struct attribute *attribute = condition->attribute;
    struct bytes text = bytes_trim(condition->text);
    if (!(suffix->types & attribute->type))
        return refuse_suffix(condition, suffix, error);
    if (attribute->type == VALUE_FLOAT)
        return parse_real(text, &condition->real) ||
               FAIL(error, ERROR_INVALID, "the value for %s must be a number", attribute->name);

    condition->signed_byte = suffix->types == VALUE_BYTE;
    if (!bytes_to_integer(text, &condition->integer) || condition->integer < suffix->least ||
        condition->integer > suffix->most)
        return FAIL(error, ERROR_INVALID,
                    "the value for %s must be a whole number from %lld to %lld", attribute->name,
                    (long long)suffix->least, (long long)suffix->most);
    return true;
}

bool condition_parse(struct condition *condition, struct bytes attribute, struct bytes comparison,
                     struct bytes value, struct pattern_set *patterns, struct error *error)
{
    const struct suffix *suffix;
    bool inverted = bytes_starts_with(comparison, BYTES("!"));
    *condition = (struct condition){
        .comparison = find_comparison(bytes_skip(comparison, inverted), &suffix),
        .inverted = inverted,
        .text = value,
    };
    if (condition->comparison == NULL)
        return FAIL(error, ERROR_INVALID, "unknown operator \"%.*s\"", BYTES_ARGUMENTS(comparison));
    if (condition->comparison->operation == ALWAYS)
        return true;

    condition->attribute = attribute_find(attribute);
    if (attribute.size == 0)
        return FAIL(error, ERROR_INVALID, "the operator %.*s has no attribute",
                    BYTES_ARGUMENTS(comparison));
    if (condition->attribute == NULL)
        return FAIL(error, ERROR_INVALID, "unknown attribute \"%.*s\"", BYTES_ARGUMENTS(attribute));

    switch (condition->comparison->operation) {
    case IS_TRUE:
    case IS_FALSE:
        return condition->attribute->type == VALUE_BOOLEAN ||
               FAIL(error, ERROR_INVALID, "the operator %s does not fit %s, which is %s",
                    condition->comparison->name, condition->attribute->name,
                    value_type_name(condition->attribute->type));
    case NUMBER_ORDER:
        return parse_number(condition, suffix, error);
    case TEXT_EQUALS_IGNORING_CASE:
        condition->pattern = pattern_set_add_caseless(patterns, value, error);
        return condition->pattern != NULL;
    case TEXT_MATCHES:
        condition->pattern = pattern_set_add(patterns, value, error);
        return condition->pattern != NULL;
    default:
        return true;
    }
}

bool condition_span_lines(struct condition *condition, struct pattern_set *patterns,
                          struct error *error)
{
    if (condition->pattern == NULL || condition->comparison->operation != TEXT_MATCHES)
        return true;
    condition->pattern = pattern_set_add_spanning(patterns, condition->text, error);
    return condition->pattern != NULL;
}

bool condition_compares_text(const struct condition *condition)
{
    enum operation operation = condition->comparison->operation;
    return operation >= TEXT_EQUALS && operation <= TEXT_ORDER;
}

static bool accepts(const struct condition *condition, int order)
{
    return condition->comparison->accepted & (order < 0 ? LESS : order > 0 ? GREATER : EQUAL);
}

/* UTF-8 sorts as UTF-16 does, except that surrogate pairs come before U+E000 to U+FFFF. */
static int compare_as_utf16(struct bytes a, struct bytes b)
{
    for (size_t i = 0; i < MIN(a.size, b.size); i++) {
        int x = a.data[i], y = b.data[i];
        if (x == y)
            continue;
        bool swapped = MIN(x, y) >= 0xEE && (x >= 0xF0) != (y >= 0xF0);
        return swapped ? y - x : x - y;
    }
    return COMPARE(a.size, b.size);
}

static bool test_number(const struct condition *condition, int64_t number)
{
    if (condition->attribute->type == VALUE_FLOAT)
        return accepts(condition, COMPARE((double)number, condition->real));
    if (condition->signed_byte)
        number = as_signed_byte(number);
    return accepts(condition, COMPARE(number, condition->integer));
}

static enum match test_text(const struct condition *condition, struct subject *subject)
{
    struct value value = attribute_read_text(condition->attribute, subject);
    if (value.text.data == NULL)
        return MATCH_NO;
    if (condition->pattern != NULL)
        return value_match(&value, condition->pattern, subject);

    struct bytes wanted = condition->text;
    if (value.international && bytes_starts_with(wanted, BYTES("+")))
        value.text = value_with_plus(value, subject);
    switch (condition->comparison->operation) {
    case TEXT_EQUALS:
        return bytes_equal(value.text, wanted);
    case TEXT_STARTS_WITH:
        return bytes_starts_with(value.text, wanted);
    case TEXT_ENDS_WITH:
        return bytes_ends_with(value.text, wanted);
    default:
        return accepts(condition, compare_as_utf16(value.text, wanted));
    }
}

static enum match test(const struct condition *condition, struct subject *subject)
{
    const struct attribute *attribute = condition->attribute;
    if (condition->comparison->operation == ALWAYS)
        return MATCH_YES;
    if (attribute->of_target && subject->queue_size < 0)
        return MATCH_NO;

    switch (condition->comparison->operation) {
    case IS_UNSET:
        return attribute_read_text(attribute, subject).text.data == NULL;
    case IS_TRUE:
        return attribute_read(attribute, subject).number != 0;
    case IS_FALSE:
        return attribute_read(attribute, subject).number == 0;
    case NUMBER_ORDER:
        return test_number(condition, attribute_read(attribute, subject).number);
    default:
        return test_text(condition, subject);
    }
}

enum match condition_test(const struct condition *condition, struct subject *subject)
{
    enum match match = test(condition, subject);
    if (!condition->inverted || match == MATCH_UNDECIDED)
        return match;
    return match == MATCH_YES ? MATCH_NO : MATCH_YES;
}
