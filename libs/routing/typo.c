#include "routing/typo.h"

#include "base/utf8.h"

#include <ctype.h>

static bool contains(struct bytes text, const char *part)
{
    return text.size > 0 && memmem(text.data, text.size, part, strlen(part)) != NULL;
}

static bool is_quoted(struct bytes text)
{
    return text.size >= 2 && strchr("\"'", text.data[0]) != NULL &&
           text.data[text.size - 1] == text.data[0];
}

/* A text may well hold "order #1". An address or a name does not. */
static bool has_comment(struct bytes value, bool is_text)
{
    return contains(value, is_text ? " # " : " #") || contains(value, "\t#");
}

/* Phones send an accented letter as one character, and some editors save it as two. */
static bool has_loose_accent(struct bytes value)
{
    for (uint32_t before = 0, character; utf8_next(&value, &character); before = character) {
        if (character >= 0x300 && character <= 0x36F && before < 0x80 && isalpha((int)before))
            return true;
    }
    return false;
}

bool typo_check_expression(struct bytes expression, bool is_text, struct error *error)
{
    if (has_comment(expression, is_text) && !bytes_starts_with(expression, BYTES("(?x")))
        return FAIL(error, ERROR_INVALID,
                    "the # would be part of the value; a comment needs a line of its own, and an "
                    "expression can match a # with [#]");
    if (has_loose_accent(expression))
        return FAIL(
            error, ERROR_INVALID,
            "an accent is saved apart from its letter, so the usual letter would not match; "
            "type it again, or use an expression such as e\\x{301} if that is meant");
    if (is_text)
        return true;
    if (is_quoted(expression))
        return FAIL(error, ERROR_INVALID,
                    "the quotation marks would be part of the value; remove them");
    if (expression.size > 0 && bytes_trim(expression).data != expression.data)
        return FAIL(error, ERROR_INVALID,
                    "the blank before the value would be part of it; remove it");
    return true;
}

static bool could_be_in_a_number(struct bytes value)
{
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] <= ' ' || value.data[i] > '~' || strchr(",;|", value.data[i]) != NULL)
            return false;
    }
    return true;
}

bool typo_check_condition(const struct condition *condition, struct error *error)
{
    if (!condition_compares_text(condition))
        return true;
    const char *attribute = condition->attribute->name;
    if (!typo_check_expression(condition->text, strcmp(attribute, "body") == 0, error))
        return false;
    return condition->pattern != NULL || strcmp(attribute, "to") != 0 ||
           could_be_in_a_number(condition->text) ||
           FAIL(error, ERROR_INVALID,
                "the value is not one number, so no recipient has it; write a rule for each "
                "number, or use matches");
}
