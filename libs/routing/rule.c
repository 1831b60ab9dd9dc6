#include "routing/rule.h"

#include "routing/pool.h"
#include "routing/typo.h"

#define AND BYTES("~~")

static struct bytes without_trailing(struct bytes text, struct bytes separator)
{
    while (bytes_ends_with(text, separator))
        text.size -= separator.size;
    return text;
}

static size_t count_fields(struct bytes list)
{
    size_t count = 0;
    for (struct bytes field; bytes_split(&list, AND, &field);)
        count++;
    return count;
}

/* An empty list serves every condition. */
static struct bytes next_field(struct bytes *list)
{
    struct bytes field = BYTES("");
    bytes_split(list, AND, &field);
    return field;
}

static bool check_count(struct bytes list, const char *noun, size_t operators, struct place place,
                        struct problems *problems)
{
    size_t count = count_fields(list);
    if (list.size == 0 || count == operators)
        return true;
    if (count > operators) {
        problems_error(problems, place,
                       "the rule has more %s than operators; ~~ joins conditions that must all "
                       "hold, and for \"or\" write two rules",
                       noun);
        return false;
    }
    problems_error(problems, place, "%zu operators need %zu %s, joined by ~~, but the rule has %zu",
                   operators, operators, noun, count);
    return false;
}

bool rule_parse(struct rule *rule, struct bytes line, struct place place, struct routing *routing,
                struct problems *problems)
{
    struct arena *arena = &routing->arena;
    struct bytes values = line, target, attributes, operators;
    *rule = (struct rule){.line = place.line, .text = arena_string(arena, line)};
    if (!bytes_split(&values, BYTES(":"), &target) ||
        !bytes_split(&values, BYTES(":"), &attributes) ||
        !bytes_split(&values, BYTES(":"), &operators) || values.data == NULL) {
        problems_error(problems, place,
                       "a rule has three colons, as in target:attribute:operator:value or "
                       "target::default:");
        return false;
    }

    rule->copies = bytes_starts_with(target, BYTES("+"));
    rule->target_name = bytes_trim(bytes_skip(target, rule->copies));
    if (rule->target_name.size == 0) {
        problems_error(problems, place, "the rule has no target");
        return false;
    }

    attributes = without_trailing(bytes_trim(attributes), AND);
    operators = without_trailing(bytes_trim(operators), AND);
    values = without_trailing(without_trailing(values, BYTES(":")), AND);
    size_t count = count_fields(operators);
    if (!bytes_is(operators, "default") &&
        (!check_count(attributes, "attributes", count, place, problems) ||
         !check_count(values, "values", count, place, problems)))
        return false;

    for (size_t i = 0; i < count; i++) {
        struct error error;
        struct condition *condition = ARRAY_ADD(arena, rule->conditions);
        if (!condition_parse(condition, bytes_trim(next_field(&attributes)),
                             bytes_trim(next_field(&operators)), next_field(&values),
                             &routing->patterns, &error) ||
            !typo_check_condition(condition, &error)) {
            problems_error(problems, place, "%s", error.text);
            return false;
        }
    }
    return true;
}

bool rule_span_lines(struct rule *rule, struct pattern_set *patterns, struct error *error)
{
    EACH(condition, rule->conditions) {
        if (!condition->inverted && !condition_span_lines(condition, patterns, error))
            return false;
    }
    return true;
}

bool rule_is_unconditional(const struct rule *rule)
{
    EACH(condition, rule->conditions) {
        if (condition->attribute != NULL || condition->inverted)
            return false;
    }
    return true;
}

static int64_t queue_size(const struct target *target)
{
    if (target == NULL || !target->enabled)
        return -1;
    if (target->kind == TARGET_POOL)
        return (int64_t)pool_queue_size(&target->pool);
    return target->kind == TARGET_PROVIDER ? (int64_t)target->provider.queue_size : -1;
}

enum match rule_test(const struct rule *rule, struct subject *subject)
{
    enum match result = MATCH_YES;
    EACH(condition, rule->conditions) {
        if (condition->attribute && condition->attribute->of_target)
            subject->queue_size = queue_size(rule->target);
        enum match match = condition_test(condition, subject);
        if (match == MATCH_NO)
            return MATCH_NO;
        if (match == MATCH_UNDECIDED)
            result = MATCH_UNDECIDED;
    }
    return result;
}
