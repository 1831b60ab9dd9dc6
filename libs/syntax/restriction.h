/*
 * A key or a field that we do not know has no effect. If it was meant to restrict something, more
 * would pass than its author believes, so the loaders make it an error and not a warning.
 */
#pragma once

#include <stdbool.h>

/* Whether the name speaks of addresses, limits, secrets, filters, TLS or switching off. */
bool name_suggests_restriction(const char *name);

/* Whether `name` is `known` but for case and a slip or two. A short name is allowed only one. */
bool name_is_near(const char *name, const char *known);
