#include "backends/sql/merge.h"

#include "backends/routed_work.h"
#include "backends/sql/rows.h"

/*
 * What each list means, with the table's columns as digits. Its parameters are the values of
 * `lane`, the position to start after, the last value of the first `order` column if it is
 * `bounded`, and the limit.
 */
static const struct list {
    const char *lane;
    const char *order;
    const char *results; /* NULL for every column */
    bool bounded;
    int unlisted_column; /* if not 0, a row is in no lane while that column has this value: */
    int64_t unlisted_value;
} lists[SQL_STATEMENT_COUNT] = {
    [SQL_PENDING_LIST_SCHEDULED] = {"12", "30", "30", false, 3, 0},
    [SQL_PENDING_LIST_EXPIRED] = {"", "40", "40", true, 0, 0},
    [SQL_PENDING_LIST] = {"", "0", "0", false, 0, 0},
    [SQL_SELECTION_LIST] = {"", "0", NULL, false, 0, 0},
    [SQL_WORK_LIST] = {"2345", "601", NULL, false, 4, WORK_TERMINAL},
    [SQL_STATUS_LIST] = {"1", "20", NULL, true, 0, 0},
    [SQL_OUTBOX_LIST] = {"1", "20", NULL, false, 0, 0},
};

/* A row of either kind, with the values that order it. */
struct candidate {
    union sql_value position[MOST_ORDER_COLUMNS];
    const union sql_value *values;
    bool young;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

/* Appends the `columns` of a row, or all, with copies of its bytes if it is young and may change.
 */
static void add_result(struct sql_rows *rows, const char *types, const union sql_value *values,
                       const char *columns, bool young, struct arena *arena)
{
    size_t width = strlen(types);
    union sql_value *result = &rows->values[width * rows->count++];
    for (size_t i = 0; i < width; i++) {
        result[i] = values[young && columns != NULL ? (size_t)(columns[i] - '0') : i];
        if (young && types[i] == 'b')
            result[i].bytes = arena_copy(arena, result[i].bytes);
    }
}

struct sql_rows merge_lookup(struct sql_engine *engine, const struct young_table *young,
                             enum sql_statement statement, struct sql_rows keys,
                             struct arena *arena)
{
    ARRAY(const struct young_row *) found = {0};
    struct sql_rows remaining = {keys.values, 0};
    for (size_t i = 0; i < keys.count; i++) {
        size_t before = found.count;
        for (const struct young_row *row = NULL;
             (row = young_find(young, &keys.values[i], 1, row));)
            *ARRAY_ADD(arena, found) = row;
        /* If the key is only part of the table's, the engine may have more rows for it. */
        if (found.count == before || young->shape->key_size > 1)
            remaining.values[remaining.count++] = keys.values[i];
    }
    struct sql_rows stored = {0};
    if (remaining.count > 0)
        stored = engine->read(engine, statement, remaining, arena);
    if (found.count == 0)
        return stored;

    const char *types = sql_shapes[statement].results;
    size_t width = strlen(types);
    struct sql_rows rows = {ARENA_NEW(arena, union sql_value, (stored.count + found.count) * width),
                            0};
    for (size_t i = 0; i < stored.count; i++)
        add_result(&rows, types, &stored.values[i * width], NULL, false, arena);
    EACH(row, found)
        add_result(&rows, types, (*row)->values, NULL, true, arena);
    return rows;
}

struct sql_rows merge_correlations(struct sql_engine *engine, const struct young_table *young,
                                   struct sql_rows ranges, struct arena *arena)
{
    struct sql_rows stored = engine->read(engine, SQL_CORRELATION_FIND, ranges, arena);
    struct correlations found = {0};
    for (size_t i = 0; i < ranges.count; i++)
        correlation_set_find(&young->correlations, key_range_of(ranges, i), arena, &found);
    return correlation_rows(stored, found, arena);
}

/* One list being read. */
struct query {
    const struct list *list;
    const char *lane_types; /* each of these goes on into the types of what follows it */
    const char *order_types;
    size_t order_count;
    const union sql_value *lane;
    const union sql_value *after;
    size_t limit;
};

static int compare_positions(const struct query *query, const union sql_value *a,
                             const union sql_value *b)
{
    int order = 0;
    for (size_t i = 0; i < query->order_count && order == 0; i++)
        order = sql_value_compare(query->order_types[i], &a[i], &b[i]);
    return order;
}

static int compare_candidates(const void *a, const void *b, void *query)
{
    return compare_positions(query, ((const struct candidate *)a)->position,
                             ((const struct candidate *)b)->position);
}

static struct candidate candidate_of(const struct query *query, const union sql_value *values,
                                     bool young)
{
    struct candidate candidate = {.values = values, .young = young};
    /* A list that does not return every column returns its position. */
    bool whole = young || query->list->results == NULL;
    for (size_t i = 0; i < query->order_count; i++)
        candidate.position[i] = values[whole ? (size_t)(query->list->order[i] - '0') : i];
    return candidate;
}

static bool is_in_lane(const struct query *query, const union sql_value *values)
{
    const struct list *list = query->list;
    if (list->unlisted_column != 0 && values[list->unlisted_column].integer == list->unlisted_value)
        return false;
    for (size_t i = 0; list->lane[i] != '\0'; i++) {
        if (sql_value_compare(query->lane_types[i], &values[list->lane[i] - '0'],
                              &query->lane[i]) != 0)
            return false;
    }
    return !list->bounded ||
           values[list->order[0] - '0'].integer <= query->after[query->order_count].integer;
}

static void add_young(const struct query *query, const struct young_table *young,
                      struct arena *arena, struct candidates *candidates)
{
    size_t first = (size_t)(query->list->order[0] - '0');
    bool in_order = first != 0 && first == young->time_column && !young->out_of_order;
    size_t wanted = candidates->count + MAX(query->limit, 1);
    for (const struct young_row *row = young->rows; row != NULL; row = row->next) {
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
    for (size_t i = 0; query->list->lane[i] != '\0'; i++) {
        const union sql_value *value = &query->lane[i];
        hash = bytes_hash(query->lane_types[i] == 'b'
                              ? value->bytes
                              : bytes_at(&value->integer, sizeof(value->integer)),
                          hash);
    }
    return hash | UINT64_C(1) << 63;
}

static void add_stored(struct sql_engine *engine, const struct query *query, struct lane_ends *ends,
                       enum sql_statement statement, union sql_value *parameters,
                       struct arena *arena, struct candidates *candidates)
{
    uint64_t lane = hash_lane(query, statement);
    struct lane_end *end = &ends->slots[lane % COUNT_OF(ends->slots)];
    if (end->lane == lane && compare_positions(query, query->after, end->position) >= 0)
        return;

    struct sql_rows stored =
        engine->read(engine, statement, (struct sql_rows){parameters, 1}, arena);
    size_t width = strlen(sql_shapes[statement].results);
    for (size_t i = 0; i < stored.count; i++)
        *ARRAY_ADD(arena, *candidates) = candidate_of(query, &stored.values[i * width], false);
    if (stored.count < query->limit && !query->list->bounded) {
        end->lane = lane;
        memcpy(end->position,
               stored.count > 0 ? candidates->items[stored.count - 1].position : query->after,
               query->order_count * sizeof(union sql_value));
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

struct sql_rows merge_list(struct sql_engine *engine, const struct young_table *young,
                           struct lane_ends *ends, enum sql_statement statement,
                           union sql_value *parameters, struct arena *arena)
{
    const struct sql_shape *shape = &sql_shapes[statement];
    const struct list *list = &lists[statement];
    size_t lane_count = strlen(list->lane);
    struct query query = {
        .list = list,
        .lane_types = shape->parameters,
        .order_types = shape->parameters + lane_count,
        .order_count = strlen(list->order),
        .lane = parameters,
        .after = parameters + lane_count,
        .limit = (size_t)parameters[strlen(shape->parameters) - 1].integer,
    };

    struct candidates candidates = {0};
    add_stored(engine, &query, ends, statement, parameters, arena, &candidates);
    add_young(&query, young, arena, &candidates);
    if (candidates.count > 1 && !are_sorted(&query, candidates))
        qsort_r(candidates.items, candidates.count, sizeof(struct candidate), compare_candidates,
                &query);

    candidates.count = MIN(candidates.count, query.limit);
    struct sql_rows rows = {
        ARENA_NEW(arena, union sql_value, candidates.count * strlen(shape->results)), 0};
    EACH(candidate, candidates)
        add_result(&rows, shape->results, candidate->values, list->results, candidate->young,
                   arena);
    return rows;
}
