#include "routing/review.h"

#include "routing/rule.h"

static bool is_always_usable(const struct target *provider)
{
    return provider->skip_after < 0 && target_obstacle(provider) == NULL;
}

static bool has_usable_provider(const struct pool *pool)
{
    EACH(member, pool->members)
        if (is_always_usable(member->provider))
            return true;
    EACH(fallback, pool->fallbacks)
        if (is_always_usable(fallback->provider))
            return true;
    return false;
}

/* Whether no message gets past the rule, whatever becomes of the providers. */
static bool takes_everything(const struct rule *rule)
{
    const struct target *target = rule->target;
    if (target == NULL || !rule_is_unconditional(rule))
        return false;
    if (target->kind == TARGET_TABLE) /* a "+" before a table has no effect */
        return target->table.last != NULL;
    if (rule->copies || target_obstacle(target) != NULL)
        return false;
    return (target->kind == TARGET_PROVIDER && is_always_usable(target)) ||
           (target->kind == TARGET_POOL && has_usable_provider(&target->pool));
}

/* Sets `reached` and `last`, here and in the tables that a message can get to from here. */
static void follow(struct table *table)
{
    table->reached = true;
    EACH(rule, table->rules) {
        struct target *next = rule->target;
        if (next != NULL && next->kind == TARGET_TABLE && !next->table.reached)
            follow(&next->table);
        if (takes_everything(rule)) {
            table->last = rule;
            return;
        }
    }
}

/* A reject of everything is a fallback, for when the rule before it is switched off. */
static bool is_fallback(const struct rule *rule)
{
    const struct reject *reject = &rule->target->reject;
    return rule->target->kind == TARGET_REJECT && rule_is_unconditional(rule) && !reject->from &&
           !reject->to && !reject->text;
}

static const struct attribute *find_constant(const struct rule *rule)
{
    EACH(condition, rule->conditions) {
        const struct attribute *attribute = condition->attribute;
        if (attribute != NULL && (attribute->read == NULL || attribute->of_target))
            return attribute;
    }
    return NULL;
}

static void review_table(const struct target *table, const char *file, struct problems *problems)
{
    const struct rule *last = table->table.last;
    EACH(rule, table->table.rules) {
        if (!target_is_working_filter(rule->target))
            continue;
        struct place place = {file, rule->line};
        const char *filter = rule->target->name;
        const struct attribute *constant = find_constant(rule);
        if (!table->named)
            problems_error(problems, place,
                           "the filter %s would never run, as no rule leads to the table [%s]",
                           filter, table->name);
        else if (!table->table.reached && !is_fallback(rule))
            problems_error(problems, place,
                           "the filter %s would never run, as no message gets to a rule that "
                           "leads to the table [%s]",
                           filter, table->name);
        else if (last != NULL && rule > last && !is_fallback(rule))
            problems_error(problems, place,
                           "the filter %s would never run, as line %u takes every message; move "
                           "this rule above that one",
                           filter, last->line);
        else if (constant != NULL)
            problems_error(problems, place,
                           "%s is the same for every message, so it cannot choose those for the "
                           "filter %s",
                           constant->name, filter);
    }
}

void review_tables(struct routing *routing, const char *file, struct problems *problems)
{
    follow(&routing->first_table->table);
    for (const struct target *table = routing->tables; table; table = table->hh.next)
        review_table(table, file, problems);
}

void review_filters(const struct routing *routing, struct instance_list instances,
                    struct problems *problems)
{
    EACH(instance, instances) {
        const struct target *target = target_find(routing->instances, bytes_of(instance->name));
        if (!target_is_working_filter(target))
            continue;
        if (target_find(routing->tables, bytes_of(instance->name)) != NULL)
            problems_error(problems, instance->place,
                           "the table [%s] hides the filter of that name; rename one of them",
                           instance->name);
        else if (!target->named)
            problems_warning(problems, instance->place,
                             "the filter %s does nothing until a rule or a filters.* key names it",
                             instance->name);
    }
}
