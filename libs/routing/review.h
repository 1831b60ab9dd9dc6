/*
 * Finds what is well formed and yet cannot do what it says, so that messages would pass which its
 * author meant to stop. Private to this library.
 */
#pragma once

#include "routing/target.h"

/* Fails if no message is likely to meet the condition, because of how its value is written. */
MUST_CHECK bool review_condition(const struct condition *condition, struct error *error);

/* The same for a filter's expression. `is_text` is false for an address. */
MUST_CHECK bool review_expression(struct bytes expression, bool is_text, struct error *error);

/* Reports the rules for filters that can never apply. Every rule must know its target. */
void review_tables(struct routing *routing, const char *file, struct problems *problems);

/* Reports each filter that is on and that a table hides, and warns of one that nothing names. */
void review_filters(const struct routing *routing, struct instance_list instances,
                    struct problems *problems);
