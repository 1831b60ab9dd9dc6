/*
 * The lines and variables that no setting has taken. Each gets one warning, or an error if more
 * would pass without it. Private to this library.
 */
#pragma once

#include "config/source.h"

/* The lines under `prefix`, which are those of `instance`. */
void unread_report_instance(struct source *source, const struct instance *instance,
                            const char *prefix);

/* Whether the line, which has been given no effect, looks meant to restrict an instance. */
bool unread_may_restrict(struct source *source, const struct property *line);

/* All that is left once the settings and the instances have been read. */
void unread_report_rest(struct source *source, const struct settings *settings);
