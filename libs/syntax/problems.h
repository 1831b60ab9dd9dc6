/*
 * What is wrong with the configuration. A loader reports here and carries on, so that
 * `sendium check` shows every fault at once. A zeroed struct is an empty list.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum {
    PROBLEMS_MOST_KEPT = 200, /* of errors, and again of warnings; the rest are only counted */
};

/* Where something was written. */
struct place {
    const char *file; /* a path, or "$NAME" for an environment variable */
    unsigned line;    /* from 1; 0 if there is none */
};

struct problem {
    bool is_error; /* a warning does not stop anything */
    struct place place;
    const char *cause;
    const char *text; /* "file:line: cause" */
};

struct problems {
    struct arena arena;
    ARRAY(struct problem) list; /* in the order found */
    size_t error_count;
    size_t warning_count;
};

void problems_free(struct problems *problems);

void problems_error(struct problems *problems, struct place place, const char *format, ...)
    PRINTF_LIKE(3, 4);
void problems_warning(struct problems *problems, struct place place, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* True if there is no error. Otherwise ERROR_INVALID, with the first and a count of the others. */
MUST_CHECK bool problems_check(const struct problems *problems, struct error *error);

/* Writes each warning to the log. */
void problems_log_warnings(const struct problems *problems);
