/* The pieces of SQL that both engines word alike. Every result lives in the arena. */
#pragma once

#include "backends/sql/sql.h"

struct sql_text {
    const struct sql_shape *shape;
    struct arena *arena;
    char marker; /* what the engine writes before a parameter's number */
};

/*
 * Repeats `pattern` for each column, with `separator` between them. In it, @ stands for the
 * column's name and ? for its parameter, which in a write has the column's number.
 */
const char *sql_each(const struct sql_text *text, struct sql_columns columns, const char *pattern,
                     const char *separator);

/* "id, priority" */
const char *sql_names(const struct sql_text *text, struct sql_columns columns);

/* The name of the column that a look-up searches, or by which a list is ordered first. */
const char *sql_leading_name(const struct sql_text *text);

/* What a write sets besides the key. */
struct sql_columns sql_changed(const struct sql_shape *shape);

/* A list's whole SELECT. `condition`, unless NULL, comes before those of its shape. */
const char *sql_list(const struct sql_text *text, const char *from, const char *condition);
