/*
 * A request's body as JSON. It does no I/O.
 *
 * Jansson parses it, after one pass of ours over the brackets and commas. That pass does what
 * Jansson cannot. It refuses too many values before they are allocated, where 4 MiB of "[]," would
 * become over a million arrays; Jansson's only limit is a fixed depth of 2,048. And it turns the
 * offset of a syntax error into the JSON pointer that the answer gives.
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
