#include "routing/reject.h"

#include "routing/typo.h"

static const struct pattern *compile(const char *expression, const char *key,
                                     const struct instance *instance, struct routing *routing,
                                     struct problems *problems)
{
    if (expression == NULL)
        return NULL;
    struct error error;
    const struct pattern *pattern = NULL;
    if (typo_check_expression(bytes_of(expression), expression == instance->reject.text, &error))
        pattern = pattern_set_add_spanning(&routing->patterns, bytes_of(expression), &error);
    if (pattern == NULL)
        problems_error(problems, instance->place, "reject %s: %s: %s", instance->name, key,
                       error.text);
    return pattern;
}

void reject_init(struct reject *reject, const struct instance *instance, struct routing *routing,
                 struct problems *problems)
{
    struct arena *arena = &routing->arena;
    const struct reject_settings *settings = &instance->reject;
    reject->reason = settings->reason
                         ? arena_string(arena, bytes_of(settings->reason))
                         : arena_format(arena, "rejected by the filter %s", instance->name);
    reject->from = compile(settings->from, "from.match", instance, routing, problems);
    reject->to = compile(settings->to, "to.match", instance, routing, problems);
    reject->text = compile(settings->text, "text.match", instance, routing, problems);
}

static bool matches(const struct pattern *pattern, struct value value, struct subject *subject)
{
    return value_match(&value, pattern, subject) != MATCH_NO;
}

bool reject_applies(const struct reject *reject, struct subject *subject)
{
    const struct envelope *envelope = subject->envelope;
    return (!reject->from || matches(reject->from, address_value(&envelope->from), subject)) &&
           (!reject->to || matches(reject->to, address_value(&envelope->to), subject)) &&
           (!reject->text || matches(reject->text, body_value(subject), subject));
}
