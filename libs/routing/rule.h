/* One line of the form [+]target:attribute:operator:value. */
#pragma once

#include "routing/target.h"

/* Borrows `line`, and leaves `target` to the caller. */
MUST_CHECK bool rule_parse(struct rule *rule, struct bytes line, struct place place,
                           struct routing *routing, struct problems *problems);

/* For a rule that rejects: what its expressions seek cannot be hidden behind a line break. */
MUST_CHECK bool rule_span_lines(struct rule *rule, struct pattern_set *patterns,
                                struct error *error);

bool rule_is_unconditional(const struct rule *rule);

/* Whether every condition holds. */
enum match rule_test(const struct rule *rule, struct subject *subject);
