#include "backends/file/correlations.h"

#include "backends/file/database.h"
#include "backends/file/inserts.h"
#include "backends/file/schema.h"

enum {
    BUCKET_BITS = 17,
    BUCKET_COUNT = 1 << BUCKET_BITS,
    BUCKETS_MOVED_PER_ADDITION = 4, /* so a move is over before the next is due */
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
    uint32_t next; /* in its bucket, or among the unused; 0 ends a chain */
};

/* A hash table whose buckets are in the order of their keys. Entries are numbered from 1. */
struct generation {
    uint32_t *buckets; /* NULL while it has never held anything */
    struct entry *entries;
    uint32_t used;
    uint32_t unused;
    size_t count;
    int64_t last_sequence;
};

struct recent_correlations {
    sqlite3_stmt *statements[STATEMENT_COUNT];
    struct inserts appended;
    struct inserts indexed;
    bool loaded;
    struct generation young;
    struct generation moving; /* any of these may be in the index already */
    size_t moved_buckets;
    int64_t last_sequence;
};

static void generation_free(struct generation *generation)
{
    free(generation->buckets);
    free(generation->entries);
    *generation = (struct generation){0};
}

static uint32_t *bucket_of(const struct generation *generation, uint64_t key)
{
    /* The index has them as signed numbers. */
    return &generation->buckets[(key >> (64 - BUCKET_BITS)) ^ (BUCKET_COUNT / 2)];
}

static void generation_add(struct generation *generation, struct entry entry)
{
    if (generation->buckets == NULL)
        generation->buckets = memory_allocate(BUCKET_COUNT, sizeof(uint32_t));
    uint32_t number = generation->unused;
    if (number != 0) {
        generation->unused = generation->entries[number].next;
    } else {
        number = ++generation->used;
        if ((number & (number - 1)) == 0)
            generation->entries =
                memory_resize(generation->entries, 2 * (size_t)number, sizeof(entry));
    }
    uint32_t *bucket = bucket_of(generation, entry.correlation.key);
    entry.next = *bucket;
    generation->entries[ *bucket = number] = entry;
    generation->count++;
    generation->last_sequence = entry.sequence;
}

/* False if it is not there. */
static bool generation_take(struct generation *generation, struct entry *wanted)
{
    if (generation->count == 0)
        return false;
    uint32_t *link = bucket_of(generation, wanted->correlation.key);
    for (; *link != 0; link = &generation->entries[*link].next) {
        uint32_t number = *link;
        struct entry *entry = &generation->entries[number];
        if (entry->correlation.key == wanted->correlation.key &&
            message_id_equal(entry->correlation.id, wanted->correlation.id)) {
            wanted->sequence = entry->sequence;
            *link = entry->next;
            entry->next = generation->unused;
            generation->unused = number;
            generation->count--;
            return true;
        }
    }
    return false;
}

bool correlations_flush(struct recent_correlations *recent)
{
    return inserts_flush(&recent->appended) && inserts_flush(&recent->indexed);
}

/* Every statement's parameters are some of these. */
#define ROW_OF(entry)                                                   \
    ((union sql_value[]){{.integer = (int64_t)(entry).correlation.key}, \
                         {.id = (entry).correlation.id},                \
                         {.integer = (entry).sequence}})

static bool run(struct recent_correlations *recent, enum statement name, struct entry entry)
{
    if (!correlations_flush(recent))
        return false;
    const union sql_value *row = ROW_OF(entry);
    database_bind(recent->statements[name], 0, name == REMOVE_INDEXED ? "id" : "idi", row);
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
    generation_free(&recent->young);
    generation_free(&recent->moving);
    sqlite3_stmt *statement = recent->statements[LIST_RECENT];
    while (sqlite3_step(statement) == SQLITE_ROW) {
        generation_add(&recent->moving,
                       (struct entry){.correlation = read_correlation(statement),
                                      .sequence = sqlite3_column_int64(statement, 2)});
    }
    recent->moved_buckets = 0;
    recent->last_sequence = recent->moving.last_sequence;
    recent->loaded = sqlite3_reset(statement) == SQLITE_OK;
    return recent->loaded;
}

static bool move_some(struct recent_correlations *recent)
{
    struct generation *moving = &recent->moving;
    for (int i = 0; i < BUCKETS_MOVED_PER_ADDITION; i++) {
        uint32_t number = moving->buckets[recent->moved_buckets++];
        for (; number != 0; number = moving->entries[number].next) {
            if (!inserts_add(&recent->indexed, ROW_OF(moving->entries[number])))
                return false;
        }
    }
    if (recent->moved_buckets < BUCKET_COUNT)
        return true;
    struct entry last = {.sequence = moving->last_sequence};
    generation_free(moving);
    return run(recent, REMOVE_MOVED, last);
}

bool correlations_add(struct recent_correlations *recent, struct correlation correlation)
{
    if (!load(recent))
        return false;
    if (recent->young.count >= CORRELATIONS_MOST_RECENT && recent->moving.buckets == NULL) {
        recent->moving = recent->young;
        recent->young = (struct generation){0};
        recent->moved_buckets = 0;
    }
    struct entry entry = {.correlation = correlation, .sequence = ++recent->last_sequence};
    generation_add(&recent->young, entry);
    return inserts_add(&recent->appended, ROW_OF(entry)) &&
           (recent->moving.buckets == NULL || move_some(recent));
}

bool correlations_remove(struct recent_correlations *recent, struct correlation correlation)
{
    struct entry entry = {.correlation = correlation};
    if (!load(recent))
        return false;
    if (generation_take(&recent->young, &entry))
        return run(recent, REMOVE_RECENT, entry);
    if (generation_take(&recent->moving, &entry) && !run(recent, REMOVE_RECENT, entry))
        return false;
    return run(recent, REMOVE_INDEXED, entry);
}

static void find_in(const struct generation *generation, uint64_t key, struct arena *arena,
                    struct correlations *found)
{
    uint32_t number = generation->count > 0 ? *bucket_of(generation, key) : 0;
    for (; number != 0; number = generation->entries[number].next) {
        if (generation->entries[number].correlation.key == key)
            *ARRAY_ADD(arena, *found) = generation->entries[number].correlation;
    }
}

bool correlations_find(struct recent_correlations *recent, uint64_t key, struct arena *arena,
                       struct correlations *found)
{
    if (!load(recent) || !correlations_flush(recent))
        return false;
    find_in(&recent->young, key, arena, found);
    size_t first_moving = found->count;
    find_in(&recent->moving, key, arena, found);
    size_t last_moving = found->count;

    sqlite3_stmt *statement = recent->statements[FIND_INDEXED];
    sqlite3_bind_int64(statement, 1, (int64_t)key);
    while (sqlite3_step(statement) == SQLITE_ROW) {
        struct correlation indexed = read_correlation(statement);
        size_t same = first_moving;
        while (same < last_moving && !message_id_equal(found->items[same].id, indexed.id))
            same++;
        if (same == last_moving)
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
                     "idi") &&
        inserts_open(&recent->indexed, database, file_statements[SQL_CORRELATION_ADD], "id");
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
    generation_free(&recent->young);
    generation_free(&recent->moving);
    free(recent);
}
