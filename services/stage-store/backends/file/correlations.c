#include "backends/file/correlations.h"

#include "backends/file/database.h"
#include "backends/file/inserts.h"
#include "backends/file/schema.h"
#include "backends/sql/correlation_set.h"

enum {
    MOVED_PER_ADDITION = 4, /* so a move is over before the next is due */
};

enum statement {
    REMOVE_RECENT,
    REMOVE_MOVED,
    LIST_RECENT,
    REMOVE_INDEXED,
    FIND_INDEXED,
    STATEMENT_COUNT,
};

struct entry {
    struct correlation correlation;
    int64_t sequence;
};

struct recent_correlations {
    sqlite3_stmt *statements[STATEMENT_COUNT];
    struct inserts appended;
    struct inserts indexed;
    bool loaded;
    struct correlation_set unmoved;
    struct correlation_set moving; /* any of these may be in the index already */
    struct correlation moved;      /* the last of them that is */
    int64_t last_moving;           /* their highest sequence number; 0 if no move is under way */
    int64_t last_sequence;
};

bool correlations_flush(struct recent_correlations *recent)
{
    return inserts_flush(&recent->appended) && inserts_flush(&recent->indexed);
}

/* Every statement's parameters are the first few of these. */
static const char entry_types[] = {SQL_INTEGER, SQL_ID, SQL_INTEGER, '\0'};
#define ROW_OF(entry)                                                   \
    ((union sql_value[]){{.integer = (int64_t)(entry).correlation.key}, \
                         {.id = (entry).correlation.id},                \
                         {.integer = (entry).sequence}})

static bool run(struct recent_correlations *recent, enum statement name, struct entry entry)
{
    if (!correlations_flush(recent))
        return false;
    const union sql_value *row = ROW_OF(entry);
    const char *types =
        name == REMOVE_INDEXED ? sql_shapes[SQL_CORRELATION_REMOVE].parameters : entry_types;
    database_bind(recent->statements[name], 0, types, row);
    return database_run(recent->statements[name]);
}

/* A damaged id is left zero, which names no message. */
static struct correlation read_correlation(sqlite3_stmt *statement)
{
    struct correlation correlation = {.key = (uint64_t)sqlite3_column_int64(statement, 0)};
    const void *id = sqlite3_column_blob(statement, 1);
    if (sqlite3_column_bytes(statement, 1) == sizeof(correlation.id))
        memcpy(&correlation.id, id, sizeof(correlation.id));
    return correlation;
}

/* How far an earlier move had come is not stored, so all that is found is moved again. */
static bool load(struct recent_correlations *recent)
{
    if (recent->loaded)
        return true;
    correlation_set_clear(&recent->unmoved);
    correlation_set_clear(&recent->moving);
    recent->last_sequence = 0;
    sqlite3_stmt *statement = recent->statements[LIST_RECENT];
    while (sqlite3_step(statement) == SQLITE_ROW) {
        recent->last_sequence = sqlite3_column_int64(statement, 2);
        correlation_set_add(&recent->moving, read_correlation(statement), recent->last_sequence);
    }
    recent->moved = (struct correlation){0};
    recent->last_moving = recent->last_sequence;
    recent->loaded = sqlite3_reset(statement) == SQLITE_OK;
    return recent->loaded;
}

static bool finish_move(struct recent_correlations *recent)
{
    struct entry last = {.sequence = recent->last_moving};
    correlation_set_clear(&recent->moving);
    recent->last_moving = 0;
    return run(recent, REMOVE_MOVED, last);
}

static bool move_some(struct recent_correlations *recent)
{
    for (int i = 0; i < MOVED_PER_ADDITION; i++) {
        if (!correlation_set_next(&recent->moving, &recent->moved))
            return finish_move(recent);
        struct entry entry = {.correlation = recent->moved};
        if (!inserts_add(&recent->indexed, ROW_OF(entry)))
            return false;
    }
    return true;
}

bool correlations_add(struct recent_correlations *recent, struct correlation correlation)
{
    if (!load(recent))
        return false;
    if (recent->unmoved.count >= CORRELATIONS_MOST_RECENT && recent->last_moving == 0) {
        recent->moving = recent->unmoved;
        recent->unmoved = (struct correlation_set){0};
        recent->moved = (struct correlation){0};
        recent->last_moving = recent->last_sequence;
    }
    struct entry entry = {.correlation = correlation, .sequence = ++recent->last_sequence};
    correlation_set_add(&recent->unmoved, correlation, entry.sequence);
    return inserts_add(&recent->appended, ROW_OF(entry)) &&
           (recent->last_moving == 0 || move_some(recent));
}

bool correlations_remove(struct recent_correlations *recent, struct correlation correlation)
{
    struct entry entry = {.correlation = correlation};
    if (!load(recent))
        return false;
    if (correlation_set_take(&recent->unmoved, correlation, &entry.sequence))
        return run(recent, REMOVE_RECENT, entry);
    if (correlation_set_take(&recent->moving, correlation, &entry.sequence) &&
        !run(recent, REMOVE_RECENT, entry))
        return false;
    return run(recent, REMOVE_INDEXED, entry);
}

bool correlations_find(struct recent_correlations *recent, struct key_range range,
                       struct arena *arena, struct correlations *found)
{
    if (!load(recent) || !correlations_flush(recent))
        return false;
    correlation_set_find(&recent->unmoved, range, arena, found);
    correlation_set_find(&recent->moving, range, arena, found);

    sqlite3_stmt *statement = recent->statements[FIND_INDEXED];
    sqlite3_bind_int64(statement, 1, (int64_t)range.first);
    sqlite3_bind_int64(statement, 2, (int64_t)range.last);
    sqlite3_bind_int64(statement, 3, (int64_t)range.limit);
    while (sqlite3_step(statement) == SQLITE_ROW) {
        struct correlation indexed = read_correlation(statement);
        if (!correlation_set_contains(&recent->moving, indexed))
            *ARRAY_ADD(arena, *found) = indexed;
    }
    return sqlite3_reset(statement) == SQLITE_OK;
}

void correlations_forget(struct recent_correlations *recent)
{
    recent->loaded = false;
    inserts_discard(&recent->appended);
    inserts_discard(&recent->indexed);
}

struct recent_correlations *correlations_open(sqlite3 *database)
{
    /* ?1 is the key, ?2 the id and ?3 the sequence number. */
    const char *const texts[STATEMENT_COUNT] = {
        [REMOVE_RECENT] = "DELETE FROM recent_correlations WHERE sequence = ?3",
        [REMOVE_MOVED] = "DELETE FROM recent_correlations WHERE sequence <= ?3",
        [LIST_RECENT] = "SELECT key, id, sequence FROM recent_correlations ORDER BY sequence",
        [REMOVE_INDEXED] = file_statements[SQL_CORRELATION_REMOVE],
        [FIND_INDEXED] = file_statements[SQL_CORRELATION_FIND],
    };
    struct recent_correlations *recent = NEW(struct recent_correlations);
    bool done =
        inserts_open(&recent->appended, database,
                     "INSERT OR FAIL INTO recent_correlations (key, id, sequence) VALUES (?, ?, ?)",
                     entry_types) &&
        inserts_open(&recent->indexed, database, file_statements[SQL_CORRELATION_ADD],
                     sql_shapes[SQL_CORRELATION_ADD].parameters);
    for (size_t i = 0; done && i < STATEMENT_COUNT; i++)
        done = database_prepare(database, texts[i], &recent->statements[i]);
    if (done)
        return recent;
    correlations_close(recent);
    return NULL;
}

void correlations_close(struct recent_correlations *recent)
{
    if (recent == NULL)
        return;
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(recent->statements[i]);
    inserts_close(&recent->appended);
    inserts_close(&recent->indexed);
    correlation_set_clear(&recent->unmoved);
    correlation_set_clear(&recent->moving);
    free(recent);
}
