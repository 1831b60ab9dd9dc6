#include "backends/sql/merge.h"

/* A row from the journal or from the engine, with the values that order it. */
struct candidate {
    union sql_value position[MOST_ORDER_COLUMNS];
    const union sql_value *values;
    bool in_journal;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

/* A row from the journal has every column, and its bytes are copied because it may change. */
static void add_result(struct sql_rows *rows, const struct sql_shape *shape,
                       const union sql_value *values, bool in_journal, struct arena *arena)
{
    size_t width = shape->selected.count;
    union sql_value *result = &rows->values[width * rows->count++];
    for (size_t i = 0; i < width; i++) {
        result[i] = values[in_journal ? shape->selected.items[i] : i];
        if (in_journal && shape->results[i] == SQL_BYTES)
            result[i].bytes = arena_copy(arena, result[i].bytes);
    }
}

struct sql_rows merge_lookup(struct sql_engine *engine, const struct journal_rows *live,
                             enum sql_statement statement, struct sql_rows keys,
                             struct arena *arena)
{
    ARRAY(const struct journal_row *) found = {0};
    struct sql_rows remaining = {keys.values, 0};
    for (size_t i = 0; i < keys.count; i++) {
        size_t before = found.count;
        for (const struct journal_row *row = NULL;
             (row = journal_rows_find(live, &keys.values[i], 1, row));)
            *ARRAY_ADD(arena, found) = row;
        /* If the key is only part of the table's, the engine may have more rows for it. */
        if (found.count == before || live->shape->key.count > 1)
            remaining.values[remaining.count++] = keys.values[i];
    }
    struct sql_rows stored = {0};
    if (remaining.count > 0)
        stored = engine->read(engine, statement, remaining, arena);
    if (found.count == 0)
        return stored;

    const struct sql_shape *shape = &sql_shapes[statement];
    size_t width = shape->selected.count;
    struct sql_rows rows = {ARENA_NEW(arena, union sql_value, (stored.count + found.count) * width),
                            0};
    for (size_t i = 0; i < stored.count; i++)
        add_result(&rows, shape, &stored.values[i * width], false, arena);
    EACH(row, found)
        add_result(&rows, shape, (*row)->values, true, arena);
    return rows;
}

struct sql_rows merge_correlations(struct sql_engine *engine, const struct journal_rows *live,
                                   struct sql_rows ranges, struct arena *arena)
{
    struct sql_rows stored = engine->read(engine, SQL_CORRELATION_FIND, ranges, arena);
    struct correlations found = {0};
    for (size_t i = 0; i < ranges.count; i++)
        correlation_set_find(&live->correlations, key_range_of(ranges, i), arena, &found);
    return correlation_rows(stored, found, arena);
}

/* One list being read. */
struct query {
    const struct sql_shape *shape;
    const char *order_types;
    const union sql_value *lane;
    const union sql_value *after;
    size_t limit;
};

static int compare_positions(const struct query *query, const union sql_value *a,
                             const union sql_value *b)
{
    int order = 0;
    for (size_t i = 0; i < query->shape->order.count && order == 0; i++)
        order = sql_value_compare(query->order_types[i], &a[i], &b[i]);
    return order;
}

static int compare_candidates(const void *a, const void *b, void *query)
{
    return compare_positions(query, ((const struct candidate *)a)->position,
                             ((const struct candidate *)b)->position);
}

static struct candidate candidate_of(const struct query *query, const union sql_value *values,
                                     bool in_journal)
{
    struct candidate candidate = {.values = values, .in_journal = in_journal};
    const struct sql_shape *shape = query->shape;
    /* A list of a journalled table selects either every column or just its position. */
    bool whole = in_journal || shape->selected.count > shape->order.count;
    for (size_t i = 0; i < shape->order.count; i++)
        candidate.position[i] = values[whole ? shape->order.items[i] : i];
    return candidate;
}

static bool is_in_lane(const struct query *query, const union sql_value *values)
{
    const struct sql_shape *shape = query->shape;
    if (shape->unlisted.column != 0 &&
        values[shape->unlisted.column].integer == shape->unlisted.value)
        return false;
    for (size_t i = 0; i < shape->lane.count; i++) {
        if (sql_value_compare(shape->parameters[i], &values[shape->lane.items[i]],
                              &query->lane[i]) != 0)
            return false;
    }
    return !shape->bounded ||
           values[shape->order.items[0]].integer <= query->after[shape->order.count].integer;
}

static void add_from_journal(const struct query *query, const struct journal_rows *live,
                             struct arena *arena, struct candidates *candidates)
{
    size_t first = query->shape->order.items[0];
    bool in_order = first != 0 && first == live->time_column && !live->out_of_order;
    size_t wanted = candidates->count + MAX(query->limit, 1);
    for (const struct journal_row *row = live->rows; row != NULL; row = row->next) {
        if (in_order && candidates->count >= wanted &&
            row->values[first].integer >
                candidates->items[candidates->count - 1].position[0].integer)
            break;
        /* Most rows that are not wanted are behind the cursor, which one comparison shows. */
        if (sql_value_compare(query->order_types[0], &row->values[first], query->after) < 0 ||
            !is_in_lane(query, row->values))
            continue;
        struct candidate candidate = candidate_of(query, row->values, true);
        if (compare_positions(query, candidate.position, query->after) > 0)
            *ARRAY_ADD(arena, *candidates) = candidate;
    }
}

static uint64_t hash_lane(const struct query *query, enum sql_statement statement)
{
    uint64_t hash = statement;
    for (size_t i = 0; i < query->shape->lane.count; i++)
        hash = bytes_hash(sql_value_bytes(query->shape->parameters[i], &query->lane[i]), hash);
    return hash | UINT64_C(1) << 63;
}

static void add_from_engine(struct sql_engine *engine, const struct query *query,
                            struct lane_ends *ends, enum sql_statement statement,
                            union sql_value *parameters, struct arena *arena,
                            struct candidates *candidates)
{
    uint64_t lane = hash_lane(query, statement);
    struct lane_end *end = &ends->slots[lane % COUNT_OF(ends->slots)];
    if (end->lane == lane && compare_positions(query, query->after, end->position) >= 0)
        return;

    struct sql_rows stored =
        engine->read(engine, statement, (struct sql_rows){parameters, 1}, arena);
    size_t width = query->shape->selected.count;
    for (size_t i = 0; i < stored.count; i++)
        *ARRAY_ADD(arena, *candidates) = candidate_of(query, &stored.values[i * width], false);
    if (stored.count < query->limit && !query->shape->bounded) {
        end->lane = lane;
        memcpy(end->position,
               stored.count > 0 ? candidates->items[stored.count - 1].position : query->after,
               query->shape->order.count * sizeof(union sql_value));
    }
}

static bool are_sorted(const struct query *query, struct candidates candidates)
{
    for (size_t i = 1; i < candidates.count; i++) {
        if (compare_positions(query, candidates.items[i - 1].position,
                              candidates.items[i].position) > 0)
            return false;
    }
    return true;
}

struct sql_rows merge_list(struct sql_engine *engine, const struct journal_rows *live,
                           struct lane_ends *ends, enum sql_statement statement,
                           union sql_value *parameters, struct arena *arena)
{
    const struct sql_shape *shape = &sql_shapes[statement];
    struct query query = {
        .shape = shape,
        .order_types = shape->parameters + shape->lane.count,
        .lane = parameters,
        .after = parameters + shape->lane.count,
        .limit = (size_t)parameters[shape->parameter_count - 1].integer,
    };

    struct candidates candidates = {0};
    add_from_engine(engine, &query, ends, statement, parameters, arena, &candidates);
    add_from_journal(&query, live, arena, &candidates);
    if (candidates.count > 1 && !are_sorted(&query, candidates))
        qsort_r(candidates.items, candidates.count, sizeof(struct candidate), compare_candidates,
                &query);

    candidates.count = MIN(candidates.count, query.limit);
    struct sql_rows rows = {
        ARENA_NEW(arena, union sql_value, candidates.count * shape->selected.count), 0};
    EACH(candidate, candidates)
        add_result(&rows, shape, candidate->values, candidate->in_journal, arena);
    return rows;
}
