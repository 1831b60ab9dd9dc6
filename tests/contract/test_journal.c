/* The journal as it is stored, which these tests read and damage through the engine beneath it. */
#include "backends/sql/sql.h"
#include "fixture.h"
#include "guard/durable_store.h"

static struct sql_engine *engine_of(struct fixture *f)
{
    return CONTAINER_OF(f->backend, struct sql_engine, backend);
}

/* Each is a number and then its bytes. */
static struct sql_rows stored_entries(struct fixture *f)
{
    union sql_value page[] = {{.integer = 0}, {.integer = 99}};
    return engine_of(f)->read(engine_of(f), SQL_JOURNAL_LIST, (struct sql_rows){page, 1},
                              &f->arena);
}

static void remove_entry(struct fixture *f, int64_t number)
{
    engine_of(f)->write(engine_of(f), SQL_JOURNAL_REMOVE, &(union sql_value){.integer = number});
}

static void add_entry(struct fixture *f, int64_t number, struct bytes entry)
{
    union sql_value row[] = {{.integer = number}, {.bytes = entry}};
    engine_of(f)->write(engine_of(f), SQL_JOURNAL_ADD, row);
}

/* Three entries, which leave messages 2 and 3. */
static struct sql_rows write_entries(struct fixture *f)
{
    admit(f, 1, 10, 900);
    admit(f, 2, 10, 900);
    commit(f);
    WRITE(pending, complete, id_of(1));
    commit(f);
    admit(f, 3, 10, 900);
    commit(f);
    struct sql_rows entries = stored_entries(f);
    cr_assert_eq(entries.count, 3);
    return entries;
}

/* Whether the journal is refused as it now stands. If not, nothing is lost or back. Undoes it. */
static bool is_refused(struct fixture *f)
{
    struct positions found = READ(positions, pending, list_scheduled, 2, false, START, 9);
    bool refused = f->backend->failure.kind == ERROR_CORRUPT;
    ASSERT_LISTED(found, refused ? "" : "2 3");
    roll_back(f);
    return refused;
}

ENGINE_CONTRACT(journal, a_missing_or_misplaced_entry_is_damage)
{
    struct sql_rows entries = write_entries(f);
    for (size_t i = 0; i < 2; i++) {
        remove_entry(f, entries.values[2 * i].integer);
        cr_assert(is_refused(f));
    }
    /* Settling would otherwise try to remove every number up to this one. */
    remove_entry(f, entries.values[4].integer);
    add_entry(f, INT64_MAX / 2, entries.values[5].bytes);
    cr_assert(is_refused(f));
    cr_assert_not(is_refused(f));
}

/* A damaged envelope is left to its own checksum, which costs one message and not the store. */
ENGINE_CONTRACT(journal, no_damaged_byte_silently_loses_or_revives_a_row)
{
    struct sql_rows entries = write_entries(f);
    size_t tolerated = 0;
    for (size_t i = 0; i < entries.count; i++) {
        int64_t number = entries.values[2 * i].integer;
        struct bytes entry = entries.values[2 * i + 1].bytes;
        for (size_t at = 0; at < entry.size; at++) {
            struct bytes damaged = arena_copy(&f->arena, entry);
            ((uint8_t *)damaged.data)[at] ^= 1;
            remove_entry(f, number);
            add_entry(f, number, damaged);
            tolerated += !is_refused(f);
        }
    }
    cr_assert_eq(tolerated, 3 * (strlen("web") + strlen("envelope")));
}

/* An entry still holds the text of a message that has been completed. */
ENGINE_CONTRACT(journal, a_clean_stop_empties_it_even_after_a_rollback)
{
    write_entries(f);
    admit(f, 4, 10, 900);
    restart(f);
    cr_assert_eq(stored_entries(f).count, 0);
    cr_assert_not(is_refused(f));
}

/* Were the move undone, each page of a migration would make it again. */
ENGINE_CONTRACT(journal, what_a_tool_settles_as_it_begins_stays_settled)
{
    write_entries(f);
    struct durable_store store = {.backend = f->backend};
    struct error error;
    durable_store_begin(&store);
    cr_assert(durable_store_commit(&store, &error));
    crash(f);
    cr_assert_eq(stored_entries(f).count, 0);
}

ENGINE_CONTRACT(journal, it_stays_small_without_probes_though_no_row_lives_long)
{
    enum {
        SIZE = 100 * 1024,
        COMMITS = 60,
    };
    struct bytes content = bytes_at(ARENA_NEW(&f->arena, uint8_t, SIZE), SIZE);
    for (unsigned number = 1; number <= COMMITS; number++) {
        WRITE(receipts, add_status, &(struct status_record){id_of(number), false, 1, content});
        WRITE(receipts, remove_status, id_of(number - 1));
        f->backend->type->commit(f->backend);
        f->backend->type->begin(f->backend);
    }
    crash(f);
    cr_assert_leq(stored_entries(f).count * SIZE, 2 * 1024 * 1024);
    ASSERT_LISTED(READ(status_records, receipts, list_statuses, false, START, 9, 9), "60");
}

/* Otherwise `restore` would put such a backup in place, having read only its ledger. */
ENGINE_CONTRACT(journal, a_tool_notices_its_damage_as_it_begins)
{
    remove_entry(f, write_entries(f).values[0].integer);
    commit(f);
    struct durable_store store = {.backend = f->backend};
    struct error error;
    struct ledger_entries entries;
    cr_assert_not(durable_store_read_ledger(&store, &f->arena, &entries, &error));
    cr_assert_eq(error.kind, ERROR_CORRUPT);
    roll_back(f);
}

static void commit_without_reopening(struct fixture *f)
{
    f->backend->type->commit(f->backend);
    cr_assert_eq(f->backend->failure.kind, ERROR_NONE, "%s", f->backend->failure.text);
    f->backend->type->begin(f->backend);
}

static size_t count_in_table(struct fixture *f, enum sql_statement lookup, unsigned number)
{
    union sql_value key = {.id = id_of(number)};
    return engine_of(f)->read(engine_of(f), lookup, (struct sql_rows){&key, 1}, &f->arena).count;
}

/* The journal fills every few rounds, also in transactions that are then dropped. */
ENGINE_CONTRACT(journal, rows_in_flight_pass_from_a_full_one_to_the_next)
{
    enum {
        ALIVE = 40,
        SIZE = 20 * 1024,
        ROUNDS = 24,
    };
    struct pending_message message = {
        .expires_at = 900, .envelope = bytes_at(ARENA_NEW(&f->arena, uint8_t, SIZE), SIZE)};
    for (unsigned round = 0; round < 2 * ROUNDS; round++) {
        unsigned first = round / 2 * ALIVE + 1;
        for (unsigned number = first; number < first + ALIVE; number++) {
            message.id = id_of(number);
            WRITE(pending, admit, &message);
            if (number > ALIVE)
                WRITE(pending, complete, id_of(number - ALIVE));
        }
        if (round % 2 == 0) {
            roll_back(f);
            continue;
        }
        commit_without_reopening(f);
        if (round % 3 == 0)
            crash(f);
        struct message_ids found = READ(message_ids, pending, list, (struct message_id){0}, 999);
        cr_assert_eq(found.count, ALIVE);
        cr_assert_eq(number_of(found.items[0]), first);
        cr_assert_eq(count_in_table(f, SQL_PENDING_READ, first), 0);
        cr_assert_leq(stored_entries(f).count, 6);
    }

    /* Once the traffic stops, no text of a completed message stays for more than two probes. */
    for (unsigned number = 1001; number <= 1000 + 6 * ALIVE; number++) {
        message.id = id_of(number);
        WRITE(pending, admit, &message);
        WRITE(pending, complete, message.id);
    }
    f->backend->type->ledger->probe(f->backend);
    cr_assert_eq(count_in_table(f, SQL_PENDING_READ, ROUNDS * ALIVE), 0);
    f->backend->type->ledger->probe(f->backend);
    commit_without_reopening(f);
    cr_assert_eq(count_in_table(f, SQL_PENDING_READ, ROUNDS * ALIVE), 1);
    cr_assert_eq(stored_entries(f).count, 0);
}

static void add_statuses(struct fixture *f, unsigned first, unsigned count, bool concludes)
{
    for (unsigned number = first; number < first + count; number++) {
        struct status_record status = {id_of(number), false, 1, BYTES("content")};
        WRITE(receipts, add_status, &status);
        status.finished = true;
        if (concludes)
            WRITE(receipts, update_status, &status);
    }
}

ENGINE_CONTRACT(journal, statuses_pass_it_by_while_receipts_come_too_late)
{
    add_statuses(f, 1, 2000, true);
    f->backend->type->ledger->probe(f->backend);
    add_statuses(f, 2001, 2000, false);
    cr_assert_eq(count_in_table(f, SQL_STATUS_READ, 2001), 0);

    unsigned number = 5000;
    do {
        admit(f, ++number, 10, 900);
        f->backend->type->ledger->probe(f->backend);
        add_statuses(f, number, 1, false);
    } while (count_in_table(f, SQL_STATUS_READ, number) == 1 && number < 5100);
    cr_assert(number > 5001 && number < 5100, "it took statuses again at %u", number);

    commit_without_reopening(f);
    crash(f);
    struct status_records awaited =
        READ(status_records, receipts, list_statuses, false, START, 9, 9999);
    cr_assert_eq(awaited.count, 2000 + number - 5000);
}
