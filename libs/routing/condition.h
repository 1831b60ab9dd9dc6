/* One test of a rule: an attribute, an operator and a value. */
#pragma once

#include "routing/attribute.h"
#include "routing/pattern.h"

struct condition {
    const struct comparison *comparison; /* the operator */
    const struct attribute *attribute;   /* NULL with the operator `default` */
    bool inverted;
    bool signed_byte; /* the operator has the suffix b */
    struct bytes text;
    int64_t integer;
    double real;
    const struct pattern *pattern;
};

/* Borrows `value`, and leaves its pattern, if it has one, to `patterns`. */
MUST_CHECK bool condition_parse(struct condition *condition, struct bytes attribute,
                                struct bytes comparison, struct bytes value,
                                struct pattern_set *patterns, struct error *error);

/* Makes "." in its regular expression, if it has one, match a line break too. */
MUST_CHECK bool condition_span_lines(struct condition *condition, struct pattern_set *patterns,
                                     struct error *error);

/* Whether its value is set against the attribute's text. */
bool condition_compares_text(const struct condition *condition);

enum match condition_test(const struct condition *condition, struct subject *subject);
