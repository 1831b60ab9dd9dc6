#include "backends/sql/journal.h"

#include "backends/sql/merge.h"
#include "base/buffer.h"
#include "base/reader.h"

enum {
    ENTRIES_IN_A_PAGE = 256,
};

static const struct journal_bounds usual_bounds = {
    .rows = 8192,
    .bytes = (size_t)4 * 1024 * 1024,
    .entries = 256,
    .survivors = 1024,
    .journals_without_statuses = 15,
};

struct sql_journal {
    struct journal_bounds bounds;
    bool loaded;
    struct journal_rows tables[TABLE_COUNT];
    struct lane_ends ends;
    struct buffer entry; /* of the present transaction */
    int64_t first_entry; /* those that are stored are numbered from here... */
    int64_t next_entry;  /* ...up to here */
    size_t stored_bytes;
    uint64_t checksum; /* of the head of every operation so far */
    bool has_filled;   /* since the last probe */
    size_t statuses_updated;
    unsigned without_statuses; /* how many journals, from this one on */
};

static bool works(const struct sql_engine *engine)
{
    return engine->backend.failure.kind == ERROR_NONE;
}

/* Entries */

static uint8_t *put_integer(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static uint64_t take_integer(struct reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = reader_u8(reader);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static void append_operation(struct sql_journal *journal, const struct sql_shape *shape,
                             const union sql_value *row)
{
    const char *types = shape->parameters;
    size_t most = 2;
    for (size_t i = 0; types[i] != '\0'; i++)
        most += sizeof(struct message_id) + (types[i] == SQL_BYTES ? row[i].bytes.size : 0);

    struct buffer *entry = &journal->entry;
    uint8_t *head = buffer_reserve(entry, most), *out = head;
    *out++ = (uint8_t)shape->table;
    *out++ = (uint8_t)shape->kind;
    for (size_t i = 0; types[i] != '\0'; i++) {
        if (types[i] == SQL_ID)
            out = mempcpy(out, &row[i].id, sizeof(row[i].id));
        else
            out = put_integer(out,
                              types[i] == SQL_BYTES ? row[i].bytes.size : (uint64_t)row[i].integer);
    }
    journal->checksum = bytes_hash(bytes_at(head, (size_t)(out - head)), journal->checksum);
    for (size_t i = 0; types[i] != '\0'; i++) {
        if (types[i] == SQL_BYTES && row[i].bytes.size > 0)
            out = mempcpy(out, row[i].bytes.data, row[i].bytes.size);
    }
    entry->size = (size_t)(out - entry->data);
}

static bool replay_operation(struct sql_journal *journal, struct reader *reader)
{
    struct bytes head = reader->rest;
    uint8_t table = reader_u8(reader);
    uint8_t kind = reader_u8(reader);
    enum sql_statement statement = sql_write_of(table, kind);
    if (kind > SQL_DELETE || statement == SQL_STATEMENT_COUNT || !sql_layouts[table].journalled)
        return false;

    const struct sql_shape *shape = &sql_shapes[statement];
    union sql_value row[SQL_MOST_COLUMNS];
    size_t count = 0;
    for (const char *type = shape->parameters; *type != '\0'; type++, count++) {
        if (*type == SQL_BYTES)
            row[count].bytes.size = take_integer(reader);
        else if (*type != SQL_ID)
            row[count].integer = (int64_t)take_integer(reader);
        else if (!message_id_from_bytes(reader_bytes(reader, sizeof(struct message_id)),
                                        &row[count].id))
            return false;
    }
    head.size -= reader->rest.size;
    journal->checksum = bytes_hash(head, journal->checksum);
    for (size_t i = 0; i < count; i++) {
        if (shape->parameters[i] == SQL_BYTES)
            row[i].bytes = reader_bytes(reader, row[i].bytes.size);
    }
    return !reader->failed && journal_rows_apply(&journal->tables[table], shape->kind, row, count);
}

static bool replay_entry(struct sql_journal *journal, int64_t number, struct bytes entry)
{
    if (journal->stored_bytes == 0)
        journal->first_entry = number;
    else if (number != journal->next_entry)
        return false;
    journal->next_entry = number + 1;
    journal->stored_bytes += entry.size;

    struct reader reader = reader_of(entry);
    while (reader.rest.size > sizeof(uint32_t)) {
        if (!replay_operation(journal, &reader))
            return false;
    }
    return reader_u32(&reader) == (uint32_t)journal->checksum && !reader.failed;
}

static void begin_anew(struct sql_journal *journal)
{
    journal->ends = (struct lane_ends){0};
    buffer_clear(&journal->entry);
    journal->first_entry = journal->next_entry;
    journal->stored_bytes = 0;
    journal->checksum = 0;
    journal->statuses_updated = 0;
}

static struct sql_journal *obtain(struct sql_engine *engine)
{
    if (engine->journal != NULL)
        return engine->journal;
    struct sql_journal *journal = engine->journal = NEW(struct sql_journal);
    journal->bounds = usual_bounds;
    for (enum sql_table table = 0; table < TABLE_COUNT; table++) {
        if (sql_layouts[table].journalled)
            journal->tables[table].shape = &sql_shapes[sql_write_of(table, SQL_INSERT)];
    }
    journal->tables[TABLE_ROUTED_WORK].time_column = WORK_DUE;
    journal->tables[TABLE_OUTBOX].time_column = OUTBOX_DUE;
    return journal;
}

void journal_set_bounds(struct sql_engine *engine, struct journal_bounds bounds)
{
    obtain(engine)->bounds = bounds;
}

void journal_limit_bytes(struct sql_engine *engine, size_t bytes)
{
    struct journal_bounds *bounds = &obtain(engine)->bounds;
    bounds->bytes = MIN(bounds->bytes, bytes);
}

static bool load(struct sql_engine *engine)
{
    struct sql_journal *journal = obtain(engine);
    if (journal->loaded)
        return true;

    journal->next_entry = 1;
    journal->without_statuses = 0;
    journal->has_filled = false;
    begin_anew(journal);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        journal_rows_clear(&journal->tables[table]);
    for (size_t found = ENTRIES_IN_A_PAGE; found == ENTRIES_IN_A_PAGE && works(engine);) {
        struct arena arena = {0};
        union sql_value page[] = {{.integer = journal->next_entry - 1},
                                  {.integer = ENTRIES_IN_A_PAGE}};
        struct sql_rows entries =
            engine->read(engine, SQL_JOURNAL_LIST, (struct sql_rows){page, 1}, &arena);
        found = entries.count;
        for (size_t i = 0; i < found && works(engine); i++) {
            const union sql_value *row = &entries.values[2 * i];
            if (!replay_entry(journal, row[JOURNAL_NUMBER].integer, row[JOURNAL_ENTRY].bytes))
                error_set(&engine->backend.failure, ERROR_CORRUPT,
                          "the database is damaged: its journal cannot be read; restore a backup");
        }
        arena_free(&arena);
    }
    return journal->loaded = works(engine);
}

/* Operations */

/* The journal helps a status only if its receipt comes in time. Otherwise it is written twice. */
static void decide_whether_to_journal_statuses(struct sql_journal *journal)
{
    size_t survivors = journal->tables[TABLE_STATUSES].count;
    if (journal->without_statuses > 0)
        journal->without_statuses--;
    else if (survivors >= journal->bounds.survivors && 8 * journal->statuses_updated < survivors)
        journal->without_statuses = journal->bounds.journals_without_statuses;
}

/* No lane's end is kept for these two tables, so a row may go straight into them. */
static bool is_left_out(const struct sql_journal *journal, enum sql_table table)
{
    return (table == TABLE_STATUSES || table == TABLE_CORRELATIONS) &&
           journal->without_statuses > 0;
}

static void move_to_table(struct sql_engine *engine, enum sql_table table)
{
    struct journal_rows *live = &engine->journal->tables[table];
    enum sql_statement insert = sql_write_of(table, SQL_INSERT);
    for (const struct journal_row *row = live->rows; row != NULL && works(engine); row = row->next)
        engine->write(engine, insert, row->values);
    journal_rows_clear(live);
}

/* Replaces the journal by one that holds the live rows of the tables that fit into `room`. */
static void renew(struct sql_engine *engine, size_t room)
{
    struct sql_journal *journal = engine->journal;
    for (int64_t number = journal->first_entry; number < journal->next_entry && works(engine);
         number++)
        engine->write(engine, SQL_JOURNAL_REMOVE, &(union sql_value){.integer = number});
    journal->has_filled = room > 0;
    decide_whether_to_journal_statuses(journal);
    begin_anew(journal);

    for (enum sql_table table = 0; table < TABLE_COUNT; table++) {
        const struct journal_rows *live = &journal->tables[table];
        if (live->count > journal->bounds.rows / 2 || journal->entry.size + live->bytes >= room ||
            is_left_out(journal, table))
            move_to_table(engine, table);
        for (const struct journal_row *row = live->rows; row != NULL; row = row->next)
            append_operation(journal, live->shape, row->values);
    }
}

static void settle(struct sql_engine *engine)
{
    if (works(engine) && load(engine) &&
        engine->journal->stored_bytes + engine->journal->entry.size > 0)
        renew(engine, 0);
}

static bool is_full(const struct sql_journal *journal, const struct journal_rows *grown)
{
    return grown->count > journal->bounds.rows ||
           journal->stored_bytes + journal->entry.size > journal->bounds.bytes ||
           journal->next_entry - journal->first_entry >= journal->bounds.entries;
}

void journal_age(struct sql_engine *engine)
{
    if (engine->journal != NULL && engine->journal->has_filled)
        engine->journal->has_filled = false;
    else
        settle(engine);
}

void journal_write(struct sql_engine *engine, enum sql_statement statement,
                   const union sql_value *row)
{
    const struct sql_shape *shape = &sql_shapes[statement];
    if (!sql_layouts[shape->table].journalled) {
        engine->write(engine, statement, row);
        return;
    }
    if (!load(engine))
        return;

    struct sql_journal *journal = engine->journal;
    struct journal_rows *live = &journal->tables[shape->table];
    bool is_finished = statement == SQL_STATUS_ADD && row[STATUS_FINISHED].integer != 0;
    if (is_finished || (shape->kind == SQL_INSERT && is_left_out(journal, shape->table))) {
        engine->write(engine, statement, row);
    } else if (journal_rows_apply(live, shape->kind, row, shape->parameter_count)) {
        journal->statuses_updated += statement == SQL_STATUS_UPDATE;
        append_operation(journal, shape, row);
        if (is_full(journal, live))
            renew(engine, journal->bounds.bytes / 3);
    } else if (shape->kind != SQL_INSERT) {
        engine->write(engine, statement, row);
        if (shape->kind == SQL_UPDATE)
            journal->ends = (struct lane_ends){0};
    }
}

struct sql_rows journal_read(struct sql_engine *engine, enum sql_statement statement,
                             struct sql_rows parameters, struct arena *arena)
{
    const struct sql_shape *shape = &sql_shapes[statement];
    if (!sql_layouts[shape->table].journalled)
        return engine->read(engine, statement, parameters, arena);
    if (!load(engine))
        return (struct sql_rows){0};

    struct sql_journal *journal = engine->journal;
    const struct journal_rows *live = &journal->tables[shape->table];
    if (statement == SQL_CORRELATION_FIND)
        return merge_correlations(engine, live, parameters, arena);
    if (shape->kind == SQL_LOOKUP)
        return merge_lookup(engine, live, statement, parameters, arena);
    return merge_list(engine, live, &journal->ends, statement, parameters.values, arena);
}

void journal_finish(struct sql_engine *engine)
{
    struct sql_journal *journal = engine->journal;
    if (journal == NULL || journal->entry.size == 0 || !works(engine))
        return;
    buffer_append_u32(&journal->entry, (uint32_t)journal->checksum);
    union sql_value row[] = {[JOURNAL_NUMBER] = {.integer = journal->next_entry++},
                             [JOURNAL_ENTRY] = {.bytes = buffer_bytes(&journal->entry)}};
    engine->write(engine, SQL_JOURNAL_ADD, row);
    journal->stored_bytes += journal->entry.size;
    buffer_clear(&journal->entry);
}

void journal_forget(struct sql_engine *engine)
{
    if (engine->journal == NULL)
        return;
    engine->journal->loaded = false;
    buffer_clear(&engine->journal->entry);
}

void journal_close(struct sql_engine *engine)
{
    struct sql_journal *journal = engine->journal;
    if (journal == NULL)
        return;
    /* If this fails, or the engine has just failed, the journal is simply still there. */
    if (works(engine)) {
        struct backend *backend = &engine->backend;
        backend->type->rollback(backend);
        backend->type->begin(backend);
        settle(engine);
        backend->type->commit(backend);
    }
    for (size_t table = 0; table < TABLE_COUNT; table++)
        journal_rows_free(&journal->tables[table]);
    buffer_free(&journal->entry);
    free(journal);
    engine->journal = NULL;
}
