/* The plans that the backend's own session makes, and what they read as the backlog grows. */
#include "backends/postgresql/session.h"
#include "backends/sql/sql.h"
#include "base/buffer.h"
#include "config/settings.h"
#include "postgres.h"

#include <criterion/criterion.h>

enum {
    SMALL_BACKLOG = 1000,
    LARGE_BACKLOG = 30000,
    DEEPER_TREES = 8, /* buffers by which a statement may grow; a whole index has over 100 */
};

/* Row n has the id, time and key n. All the rows of a table are in one lane. */
static const char *const fillers[] = {
    "pending SELECT id, 0, n, n, false, '', body",
    "notes SELECT int8send(n), body, n",
    "router_queue SELECT id, 0",
    "routed_work SELECT id, 0, lane, lane, 0, 0, n, 0, 0, 0, 1, false, ''",
    "statuses SELECT id, n, false, body",
    "correlations SELECT n, id",
    "unmatched SELECT id, n, body",
    "outbox SELECT id, lane, n, 0, body",
    "journal SELECT n, body",
    "ledger SELECT int8send(n), n, ''",
};
#define LANE "int8send(500)"

struct bench {
    struct session session;
    struct arena arena;
    int rows;
};

static const char *run(struct bench *bench, const char *text)
{
    struct error error;
    connection_queue(&bench->session.connection, text, NULL);
    PGresult *result = connection_exchange(&bench->session.connection, MINUTE, &error);
    cr_assert_not_null(result, "%s: %s", text, error.text);
    const char *value = PQntuples(result) > 0 ? PQgetvalue(result, 0, 0) : "";
    value = arena_string(&bench->arena, bytes_of(value));
    PQclear(result);
    return value;
}

static void fill(struct bench *bench, int rows)
{
    for (size_t i = 0; i < COUNT_OF(fillers); i++) {
        run(bench, arena_format(&bench->arena,
                                "INSERT INTO %s FROM (SELECT n, lpad(to_hex(n), 32, '0')::uuid AS"
                                " id, " LANE " AS lane, repeat('x', 100)::bytea AS body"
                                " FROM generate_series(%d::bigint, %d) AS n) AS rows",
                                fillers[i], bench->rows + 1, rows));
    }
    bench->rows = rows;
}

/* Keys and cursors point at the middle of the backlog. A list asks for a page. */
static const char *argument(struct bench *bench, const struct sql_shape *shape, size_t index)
{
    const char *types = shape->parameters;
    switch (types[index]) {
    case 'd':
        return arena_format(&bench->arena, "'%032x'::uuid", bench->rows / 2);
    case 'b':
        return LANE;
    case 'f':
        return "false";
    case 's':
        return "0";
    default:
        if ((shape->kind == SQL_LIST || (shape->kind == SQL_LOOKUP && index > 0)) &&
            types[index + 1] == '\0')
            return "100";
        bool first = strchr(types, 'i') == &types[index];
        return arena_format(&bench->arena, "%d", first ? bench->rows / 2 : bench->rows);
    }
}

static const char *explain(struct bench *bench, const struct sql_shape *shape)
{
    struct buffer text = {0};
    buffer_format(&text, "EXPLAIN (ANALYZE, BUFFERS, FORMAT YAML) EXECUTE \"%s\"", shape->name);
    for (size_t i = 0; shape->parameters[i] != '\0'; i++) {
        buffer_format(&text, "%s%s%s%s", i == 0 ? "(" : ", ",
                      shape->kind == SQL_LIST ? "" : "ARRAY[", argument(bench, shape, i),
                      shape->kind == SQL_LIST ? "" : "]");
    }
    buffer_append_string(&text, ")");
    run(bench, "BEGIN");
    const char *plan = run(bench, buffer_string(&text));
    run(bench, "ROLLBACK");
    buffer_free(&text);
    return plan;
}

/* The first is the top node's, which includes its children's. */
static long figure(const char *plan, const char *name)
{
    const char *found = strstr(plan, name);
    cr_assert_not_null(found, "%s", plan);
    return strtol(found + strlen(name), NULL, 10);
}

/* Every statement that looks for rows must find some, by an index, in at most `most` buffers. */
static void measure(struct bench *bench, long buffers[SQL_STATEMENT_COUNT], const long *most)
{
    for (size_t i = 0; i < SQL_STATEMENT_COUNT; i++) {
        const struct sql_shape *shape = &sql_shapes[i];
        if (shape->kind == SQL_INSERT || shape->kind == SQL_UPSERT)
            continue;
        const char *plan = explain(bench, shape);
        const char *scan = strstr(plan, "Index Name: ");
        cr_assert(scan != NULL && !strstr(plan, "Seq Scan") && !strstr(plan, "Sort"), "%s: %s",
                  shape->name, plan);
        cr_assert(bench->rows < SMALL_BACKLOG || figure(scan, "Actual Rows: ") > 0, "%s: %s",
                  shape->name, plan);
        buffers[i] = figure(plan, "Shared Hit Blocks: ") + figure(plan, "Shared Read Blocks: ");
        if (most != NULL)
            cr_assert_leq(buffers[i], most[i] + DEEPER_TREES, "%s grew from %ld: %s", shape->name,
                          most[i], plan);
    }
}

/* The plans are made, and kept, while the tables hold `rows` and after `preparation`. */
static void grow_a_backlog(const char *schema, int rows, const char *preparation)
{
    struct settings settings = {.storage.postgresql = {.url = postgres_url(), .schema = schema}};
    struct bench bench = {0};
    struct error error;
    session_init(&bench.session, &settings);
    cr_assert(session_connect(&bench.session, &error), "%s", error.text);
    run(&bench, "SET statement_timeout = 0");

    long small[SQL_STATEMENT_COUNT], large[SQL_STATEMENT_COUNT];
    fill(&bench, rows);
    if (preparation != NULL)
        run(&bench, preparation);
    measure(&bench, small, NULL);
    fill(&bench, SMALL_BACKLOG);
    measure(&bench, small, NULL);
    fill(&bench, LARGE_BACKLOG);
    measure(&bench, large, small);
    if (preparation != NULL) {
        run(&bench, preparation);
        measure(&bench, large, small);
    }
    session_free(&bench.session);
    arena_free(&bench.arena);
}

Test(postgresql_plans, no_statement_reads_more_as_a_backlog_grows_in_a_new_schema)
{
    grow_a_backlog("plans_new", 0, NULL);
}

Test(postgresql_plans, no_statement_reads_more_as_a_backlog_grows_in_tables_known_to_be_tiny)
{
    grow_a_backlog("plans_tiny", 1,
                   "VACUUM ANALYZE pending, notes, router_queue, routed_work, statuses,"
                   " correlations, unmatched, outbox, ledger");
}
