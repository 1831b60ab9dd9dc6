#include "backends/file/inserts.h"

#include "backends/file/database.h"
#include "base/buffer.h"

enum {
    MANY = 32,
};

bool inserts_open(struct inserts *inserts, sqlite3 *database, const char *text, const char *types)
{
    size_t width = strlen(types);
    *inserts = (struct inserts){.types = types, .width = width};
    inserts->waiting.values = memory_allocate(MANY * width, sizeof(union sql_value));

    struct buffer many = {0};
    buffer_append_string(&many, text);
    for (size_t i = width; i < MANY * width; i++)
        buffer_format(&many, "%s?%s", i % width == 0 ? ", (" : "", (i + 1) % width ? ", " : ")");
    bool done = database_prepare(database, text, &inserts->one) &&
                database_prepare(database, buffer_string(&many), &inserts->many);
    buffer_free(&many);
    return done;
}

void inserts_close(struct inserts *inserts)
{
    sqlite3_finalize(inserts->one);
    sqlite3_finalize(inserts->many);
    free(inserts->waiting.values);
    arena_free(&inserts->arena);
}

bool inserts_add(struct inserts *inserts, const union sql_value *row)
{
    union sql_value *copy = &inserts->waiting.values[inserts->width * inserts->waiting.count++];
    for (size_t i = 0; i < inserts->width; i++) {
        copy[i] = row[i];
        if (inserts->types[i] == SQL_BYTES)
            copy[i].bytes = arena_copy(&inserts->arena, row[i].bytes);
    }
    return inserts->waiting.count < MANY || inserts_flush(inserts);
}

bool inserts_flush(struct inserts *inserts)
{
    size_t count = inserts->waiting.count, width = inserts->width;
    sqlite3_stmt *statement = count == MANY ? inserts->many : inserts->one;
    size_t at_once = count == MANY ? MANY : 1;
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        database_bind(statement, i % at_once * width, inserts->types,
                      &inserts->waiting.values[i * width]);
        if ((i + 1) % at_once == 0)
            done = database_run(statement);
    }
    inserts_discard(inserts);
    return done;
}

void inserts_discard(struct inserts *inserts)
{
    if (inserts->waiting.count > 0)
        arena_reset(&inserts->arena);
    inserts->waiting.count = 0;
}
