/*
 * The journal's bytes are a stored format: a crash leaves them for whichever release starts next.
 * If a test here fails, a journalled table's columns have changed. Undo that; never edit the entry.
 */
#include "backends/sql/sql.h"
#include "base/buffer.h"
#include "fixture.h"

/* What write_every_operation stores: a line for each operation, and then the checksum. */
/* clang-format off */
#define ID_1 "018BCFE5680000000000000000000001"
static const char stored_entry[] =
    "0000" ID_1 "0201AC029003030477656274657874"
    "0002" ID_1 "0300F403"
    "0003" ID_1
    "0300" ID_1 "02"
    "0303" ID_1
    "0400" ID_1 "0204030004D80405068780808001030108736D7363616C6C66696C7465726564"
    "0402" ID_1 "0204030004D80405068780808002736D7363616C6C"
    "0403" ID_1 "02"
    "0500" ID_1 "00BC050473656E74"
    "0502" ID_1 "01A00604646F6E65"
    "0503" ID_1
    "0600FEFFFFFFFFFFFFFFFF01" ID_1
    "0603FEFFFFFFFFFFFFFFFF01" ID_1
    "0800" ID_1 "0484070205686F6F6B6669727374"
    "0803" ID_1
    "0800" ID_1 "0484070205686F6F6B6669727374"
    "0802" ID_1 "05E80703056F74686572616761696E"
    "0D1A7289";
/* clang-format on */

static struct sql_engine *engine_of(struct fixture *f)
{
    return CONTAINER_OF(f->backend, struct sql_engine, backend);
}

/* Every write of every journalled table. Within a row no two values are alike. */
static void write_every_operation(struct fixture *f)
{
    struct message_id id = id_of(1);
    WRITE(pending, admit,
          &(struct pending_message){id, {2, true, 300}, 400, BYTES("web"), BYTES("text")});
    WRITE(pending, defer, id, (struct pending_place){3, false, 500});
    WRITE(pending, complete, id);

    WRITE(router_queue, select, &(struct selection){id, 2});
    WRITE(router_queue, forget, id);

    struct work work = {
        .id = id,
        .slot = 2,
        .slot_count = 3,
        .lane = {BYTES("smsc"), BYTES("all"), WORK_WAITING, 4},
        .due = 600,
        .generation = 5,
        .attempts = 6,
        .returns = 7,
        .begun = true,
        .reports = true,
        .envelope = BYTES("filtered"),
    };
    WRITE(routed_work, record, &work);
    work.begun = false;
    work.in_doubt = true;
    WRITE(routed_work, transfer, &work);
    WRITE(routed_work, complete, id, work.slot);

    WRITE(receipts, add_status, &(struct status_record){id, false, 700, BYTES("sent")});
    WRITE(receipts, update_status, &(struct status_record){id, true, 800, BYTES("done")});
    WRITE(receipts, remove_status, id);

    WRITE(receipts, correlate, &(struct correlation){UINT64_MAX - 1, id});
    WRITE(receipts, uncorrelate, &(struct correlation){UINT64_MAX - 1, id});

    WRITE(receipts, post, &(struct outbox_record){id, BYTES("hook"), 900, 2, BYTES("first")});
    WRITE(receipts, settle, id);
    WRITE(receipts, post, &(struct outbox_record){id, BYTES("hook"), 900, 2, BYTES("first")});
    WRITE(receipts, repost, &(struct outbox_record){id, BYTES("other"), 1000, 3, BYTES("again")});
}

ENGINE_CONTRACT(journal_format, every_operation_is_written_as_it_was_released)
{
    write_every_operation(f);
    commit(f);
    union sql_value page[] = {{.integer = 0}, {.integer = 9}};
    struct sql_rows entries =
        engine_of(f)->read(engine_of(f), SQL_JOURNAL_LIST, (struct sql_rows){page, 1}, &f->arena);
    cr_assert_eq(entries.count, 1);

    struct buffer digits = {0};
    buffer_append_hex(&digits, entries.values[1].bytes);
    cr_assert_str_eq(buffer_string(&digits), stored_entry, "it is %s", buffer_string(&digits));
    buffer_free(&digits);
}

/* The last operations leave an outbox item, which is found only if all before them are read. */
ENGINE_CONTRACT(journal_format, a_released_entry_is_replayed_to_its_end)
{
    struct buffer entry = {0};
    cr_assert(buffer_append_from_hex(&entry, bytes_of(stored_entry)));
    union sql_value row[] = {{.integer = 1}, {.bytes = buffer_bytes(&entry)}};
    engine_of(f)->write(engine_of(f), SQL_JOURNAL_ADD, row);
    commit(f);
    buffer_free(&entry);

    struct outbox_records items =
        READ(outbox_records, receipts, list_outbox, BYTES("other"), START, 9);
    ASSERT_LISTED(items, "1");
    cr_assert(items.items[0].due == 1000 && items.items[0].attempts == 3 &&
              bytes_is(items.items[0].content, "again"));
}
