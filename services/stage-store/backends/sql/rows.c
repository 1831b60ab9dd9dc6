#include "backends/sql/rows.h"

#include "backends/sql/journal.h"

void rows_write(struct backend *backend, enum sql_statement statement, const union sql_value *row)
{
    struct sql_engine *engine = CONTAINER_OF(backend, struct sql_engine, backend);
    if (backend->failure.kind == ERROR_NONE)
        journal_write(engine, statement, row);
}

static struct result read_rows(struct backend *backend, enum sql_statement statement,
                               struct sql_rows parameters, struct arena *arena)
{
    struct sql_engine *engine = CONTAINER_OF(backend, struct sql_engine, backend);
    struct result result = {.width = sql_shapes[statement].selected.count};
    if (backend->failure.kind == ERROR_NONE && parameters.count > 0)
        result.rows = journal_read(engine, statement, parameters, arena);
    if (backend->failure.kind != ERROR_NONE)
        result.rows.count = 0;
    return result;
}

struct result rows_list(struct backend *backend, enum sql_statement statement, union sql_value *row,
                        struct arena *arena)
{
    return read_rows(backend, statement, (struct sql_rows){row, 1}, arena);
}

/* Each member of a value starts at its start, so keys of any of the types are copied alike. */
struct result rows_look_up(struct backend *backend, enum sql_statement statement, const void *keys,
                           size_t key_size, size_t count, struct arena *arena)
{
    struct sql_rows parameters = {ARENA_NEW(arena, union sql_value, count), count};
    for (size_t i = 0; i < count; i++)
        memcpy(&parameters.values[i], (const uint8_t *)keys + i * key_size, key_size);
    return read_rows(backend, statement, parameters, arena);
}

struct result rows_look_up_ranges(struct backend *backend, enum sql_statement statement,
                                  struct key_ranges ranges, struct arena *arena)
{
    struct sql_rows parameters = {ARENA_NEW(arena, union sql_value, 3 * ranges.count),
                                  ranges.count};
    union sql_value *value = parameters.values;
    EACH(range, ranges) {
        value++->integer = (int64_t)range->first;
        value++->integer = (int64_t)range->last;
        value++->integer = (int64_t)MIN(range->limit, (size_t)INT32_MAX);
    }
    return read_rows(backend, statement, parameters, arena);
}

struct result rows_look_up_ids(struct backend *backend, enum sql_statement statement,
                               struct message_ids ids, struct arena *arena)
{
    return rows_look_up(backend, statement, ids.items, sizeof(*ids.items), ids.count, arena);
}
