#include "backends/sql/journal_rows.h"

#include "base/collections.h"

enum {
    BUCKET_COUNT = 8192,
};

/* A key's columns are ids and integers. */
static bool are_equal(char type, const union sql_value *a, const union sql_value *b)
{
    return type == SQL_ID ? message_id_equal(a->id, b->id) : a->integer == b->integer;
}

static bool holds_correlations(const struct journal_rows *table)
{
    return table->shape->table == TABLE_CORRELATIONS;
}

/* Every other table's first column is an id. */
static struct journal_row **bucket_of(const struct journal_rows *table, const union sql_value *row)
{
    uint64_t hash = holds_correlations(table) ? message_id_hash(&row[CORRELATION_ID].id) +
                                                    (uint64_t)row[CORRELATION_KEY].integer
                                              : message_id_hash(&row[0].id);
    return &table->buckets[hash % BUCKET_COUNT];
}

struct journal_row *journal_rows_find(const struct journal_rows *table,
                                      const union sql_value *values, size_t count,
                                      const struct journal_row *previous)
{
    if (table->count == 0)
        return NULL;
    struct journal_row *row =
        previous != NULL ? previous->next_in_bucket : *bucket_of(table, values);
    for (; row != NULL; row = row->next_in_bucket) {
        size_t same = 0;
        while (same < count &&
               are_equal(table->shape->parameters[same], &row->values[same], &values[same]))
            same++;
        if (same == count)
            return row;
    }
    return NULL;
}

/* The first `count` columns are `values`, and the rest those of `rest`. */
static void insert(struct journal_rows *table, const union sql_value *values, size_t count,
                   const union sql_value *rest)
{
    const char *types = table->shape->parameters;
    size_t width = table->shape->parameter_count;
    size_t bytes = 0;
    for (size_t i = 0; i < width; i++)
        bytes += types[i] == SQL_BYTES ? (i < count ? values : rest)[i].bytes.size : 0;

    struct journal_row *row =
        memory_resize(NULL, 1, sizeof(*row) + width * sizeof(union sql_value) + bytes);
    row->bytes = bytes;
    uint8_t *tail = (uint8_t *)&row->values[width];
    for (size_t i = 0; i < width; i++) {
        union sql_value *value = &row->values[i];
        *value = (i < count ? values : rest)[i];
        if (types[i] != SQL_BYTES)
            continue;
        if (value->bytes.size > 0)
            memcpy(tail, value->bytes.data, value->bytes.size);
        value->bytes.data = tail;
        tail += value->bytes.size;
    }

    if (table->buckets == NULL)
        table->buckets = memory_allocate(BUCKET_COUNT, sizeof(*table->buckets));
    LL_PREPEND2(*bucket_of(table, row->values), row, next_in_bucket);
    if (table->count == 0)
        table->out_of_order = false;
    else if (table->time_column != 0)
        table->out_of_order |= row->values[table->time_column].integer <
                               table->rows->prev->values[table->time_column].integer;
    DL_APPEND(table->rows, row);
    if (holds_correlations(table))
        correlation_set_add(&table->correlations, correlation_of(row->values), 0);
    table->count++;
    table->bytes += bytes;
}

static void discard(struct journal_rows *table, struct journal_row *row)
{
    struct journal_row **place = bucket_of(table, row->values);
    while (*place != row)
        place = &(*place)->next_in_bucket;
    *place = row->next_in_bucket;
    DL_DELETE(table->rows, row);
    if (holds_correlations(table))
        correlation_set_take(&table->correlations, correlation_of(row->values), NULL);
    table->count--;
    table->bytes -= row->bytes;
    free(row);
}

bool journal_rows_apply(struct journal_rows *table, enum sql_kind kind, const union sql_value *row,
                        size_t count)
{
    struct journal_row *old = journal_rows_find(table, row, table->shape->key.count, NULL);
    if ((old == NULL) != (kind == SQL_INSERT))
        return false;
    if (kind != SQL_DELETE)
        insert(table, row, count, old != NULL ? old->values : row);
    if (old != NULL)
        discard(table, old);
    return true;
}

void journal_rows_clear(struct journal_rows *table)
{
    if (table->count == 0)
        return;
    struct journal_row *row, *next;
    DL_FOREACH_SAFE(table->rows, row, next)
        free(row);
    table->rows = NULL;
    correlation_set_clear(&table->correlations);
    table->count = table->bytes = 0;
    memset(table->buckets, 0, BUCKET_COUNT * sizeof(*table->buckets));
}

void journal_rows_free(struct journal_rows *table)
{
    journal_rows_clear(table);
    correlation_set_clear(&table->correlations);
    free(table->buckets);
}
