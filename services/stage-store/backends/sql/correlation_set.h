/*
 * Correlations in memory, in the order of their keys and then of their ids. No operation takes
 * longer for the number that share a key. A zeroed struct is an empty set.
 */
#pragma once

#include "backends/receipts.h"
#include "backends/sorted/sorted.h"
#include "backends/sql/tables.h"
#include "backends/sql/value.h"

struct correlation_set {
    struct sorted sorted;
    size_t count;
};

void correlation_set_clear(struct correlation_set *set);

/* `sequence` is the caller's, and is given back when the correlation is taken. */
void correlation_set_add(struct correlation_set *set, struct correlation correlation,
                         int64_t sequence);

/* False if it is not there. `sequence` may be NULL. */
bool correlation_set_take(struct correlation_set *set, struct correlation correlation,
                          int64_t *sequence);
bool correlation_set_contains(const struct correlation_set *set, struct correlation correlation);

/* Appends the first of the range, up to its limit. */
void correlation_set_find(const struct correlation_set *set, struct key_range range,
                          struct arena *arena, struct correlations *found);

/* Moves `position` to the first correlation after it. False if there is none. */
bool correlation_set_next(const struct correlation_set *set, struct correlation *position);

static inline struct correlation correlation_of(const union sql_value *row)
{
    return (struct correlation){(uint64_t)row[CORRELATION_KEY].integer, row[CORRELATION_ID].id};
}

/* For those who answer SQL_CORRELATION_FIND: one of its ranges, and `rows` followed by `more`. */
struct key_range key_range_of(struct sql_rows ranges, size_t index);
struct sql_rows correlation_rows(struct sql_rows rows, struct correlations more,
                                 struct arena *arena);
