/*
 * A request's body as JSON. Its nesting and its number of values are checked before the parser
 * sees it, so what a body can cost is small. It does no I/O.
 */
#pragma once

#include "ingress/http/v1/problem.h"

enum {
    DOCUMENT_DEEPEST = 16,
    DOCUMENT_LONGEST_ARRAY = 1000,
    DOCUMENT_MOST_VALUES = 32 * DOCUMENT_LONGEST_ARRAY,
};

/* A new value, whose strings may hold NULs; or NULL, with a problem that lives in the arena. */
MUST_CHECK json_t *document_read(struct bytes content_type, struct bytes body, struct arena *arena,
                                 struct v1_problem *problem);

/* The JSON pointer to a member of what `parent` points at; `parent`, if its name is very long. */
const char *pointer_to(const char *parent, const char *name, struct arena *arena);
