/* Slips in how a value is written, with which it would never match. Private to this library. */
#pragma once

#include "routing/condition.h"

/* Fails if no message is likely to meet the condition, because of how its value is written. */
MUST_CHECK bool typo_check_condition(const struct condition *condition, struct error *error);

/* The same for a filter's expression. `is_text` is false for an address. */
MUST_CHECK bool typo_check_expression(struct bytes expression, bool is_text, struct error *error);
