/*
 * The lines and variables that no setting has taken. Each gets one warning, or an error if more
 * would pass without it. Private to this library.
 */
#pragma once

#include "config/lookup.h"

/* The lines under `prefix`, which are those of `instance`. */
void unread_report_instance(struct lookup *lookup, const struct instance *instance,
                            const char *prefix);

/* Whether the line, which has been given no effect, looks meant to restrict an instance. */
bool unread_may_restrict(struct lookup *lookup, const struct property *line);

/* All that is left once the settings and the instances have been read. */
void unread_report_rest(struct lookup *lookup, const struct settings *settings);
