/*
 * Finds what is well formed and yet cannot do what it says, so that messages would pass which its
 * author meant to stop. Private to this library.
 */
#pragma once

#include "routing/target.h"

/* Reports the rules for filters that can never apply. Every rule must know its target. */
void review_tables(struct routing *routing, const char *file, struct problems *problems);

/* Reports each filter that is on and that a table hides, and warns of one that nothing names. */
void review_filters(const struct routing *routing, struct instance_list instances,
                    struct problems *problems);
