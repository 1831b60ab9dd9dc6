#include "backends/ledger.h"
#include "backends/sql/journal.h"
#include "backends/sql/rows.h"

static void write_entry(struct backend *backend, const struct ledger_entry *entry)
{
    rows_write(backend, SQL_LEDGER_WRITE,
               ROW([LEDGER_NAME] = DATA(entry->name), [LEDGER_NUMBER] = NUMBER(entry->number),
                   [LEDGER_DATA] = DATA(entry->data)));
}

static void erase(struct backend *backend, struct bytes name)
{
    rows_write(backend, SQL_LEDGER_ERASE, ROW(DATA(name)));
}

static void read_all(struct backend *backend, struct arena *arena, struct ledger_entries *found)
{
    struct result result = rows_list(backend, SQL_LEDGER_LIST, ROW(NUMBER(INT64_MAX)), arena);
    EACH_RESULT(row, result)
        *ARRAY_ADD(arena, *found) = (struct ledger_entry){
            row[LEDGER_NAME].bytes, row[LEDGER_NUMBER].integer, row[LEDGER_DATA].bytes};
}

static void probe(struct backend *backend)
{
    struct arena arena = {0};
    rows_list(backend, SQL_LEDGER_LIST, ROW(NUMBER(1)), &arena);
    journal_age(CONTAINER_OF(backend, struct sql_engine, backend));
    arena_free(&arena);
}

const struct ledger_interface sql_ledger = {
    .write = write_entry,
    .erase = erase,
    .read_all = read_all,
    .probe = probe,
};
