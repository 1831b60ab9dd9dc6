/*
 * The rows of one table that are in the journal and not yet in the database's table. There are few
 * enough to search one by one for a list; a key is found through its first column. Any number of
 * correlations may share that, so they are found by both columns, or by a range in `correlations`.
 */
#pragma once

#include "backends/sql/correlation_set.h"
#include "backends/sql/sql.h"

struct young_row {
    struct young_row *prev, *next; /* in the order of insertion */
    struct young_row *next_in_bucket;
    size_t bytes;
    union sql_value values[]; /* the table's columns, and then the bytes that they point at */
};

struct young_table {
    const struct sql_shape *shape; /* of the table's INSERT */
    struct young_row *rows;
    size_t count;
    size_t bytes; /* that the rows point at */
    struct young_row **buckets;
    struct correlation_set correlations; /* the same rows, if they are that table's */
    size_t time_column; /* if not 0, a column in whose order rows are usually inserted */
    bool out_of_order;  /* some were not */
};

void young_clear(struct young_table *table);
void young_free(struct young_table *table);

/* The first row whose first `count` columns are `values`, after `previous` unless that is NULL. */
struct young_row *young_find(const struct young_table *table, const union sql_value *values,
                             size_t count, const struct young_row *previous);

/*
 * Runs an INSERT, UPDATE or DELETE, whose parameters are the table's leading columns. False if it
 * has no effect: the key of an INSERT is present, or that of another is absent.
 */
bool young_apply(struct young_table *table, enum sql_kind kind, const union sql_value *row,
                 size_t count);

int sql_value_compare(char type, const union sql_value *a, const union sql_value *b);
