#include "fixture.h"

static struct ledger_entries read_ledger(struct fixture *f)
{
    struct ledger_entries entries = {0};
    WRITE(ledger, read_all, &f->arena, &entries);
    return entries;
}

static const struct work_lane lane = {.destination = {(const uint8_t *)"a", 1}};

static void write_everywhere(struct fixture *f, unsigned number)
{
    struct message_id id = id_of(number);
    struct bytes name = bytes_of(arena_format(&f->arena, "%u", number));
    admit(f, number, 10, 900);
    WRITE(pending, remember, &(struct pending_note){name, name, 900});
    WRITE(router_queue, select, &(struct selection){id, 2});
    WRITE(routed_work, record, &(struct work){.id = id, .slot_count = 1, .lane = lane, .due = 10});
    WRITE(receipts, add_status, &(struct status_record){id, false, 10, name});
    WRITE(receipts, correlate, &(struct correlation){7, id});
    WRITE(receipts, hold_unmatched, &(struct unmatched_receipt){id, 7, name});
    WRITE(receipts, post, &(struct outbox_record){id, BYTES("e"), 10, 0, name});
    WRITE(ledger, write, &(struct ledger_entry){name, number, name});
}

/* Asserts that the store holds what write_everywhere wrote for `numbers`, and nothing else. */
static void assert_holds(struct fixture *f, const char *numbers, size_t count)
{
    const uint64_t key = 7;
    const struct bytes names[] = {BYTES("1"), BYTES("2")};
    ASSERT_LISTED(READ(positions, pending, list_scheduled, 2, false, START, 9), numbers);
    ASSERT_LISTED(READ(selections, router_queue, restore, (struct message_id){0}, 9), numbers);
    ASSERT_LISTED(READ(works, routed_work, list, &lane, START, 9), numbers);
    ASSERT_LISTED(READ(status_records, receipts, list_statuses, false, START, NEVER, 9), numbers);
    ASSERT_FOUND(READ(correlations, receipts, resolve, &key, 1), numbers);
    ASSERT_FOUND(READ(unmatched_receipts, receipts, find_unmatched, RANGE(key, key, 9)), numbers);
    ASSERT_LISTED(READ(outbox_records, receipts, list_outbox, BYTES("e"), START, 9), numbers);
    cr_assert_eq(READ(pending_notes, pending, recall, names, 2).count, count);
    cr_assert_eq(read_ledger(f).count, count);
}

CONTRACT(transactions, writes_are_seen_at_once_and_a_rollback_takes_them_back)
{
    write_everywhere(f, 1);
    commit(f);
    write_everywhere(f, 2);
    assert_holds(f, "1 2", 2);
    roll_back(f);
    assert_holds(f, "1", 1);
}

CONTRACT(transactions, a_rollback_restores_what_was_changed_and_removed)
{
    write_everywhere(f, 1);
    commit(f);
    struct message_id id = id_of(1);
    size_t removed;
    WRITE(pending, defer, id, (struct pending_place){0, true, 99});
    WRITE(pending, complete, id);
    WRITE(pending, sweep_notes, NEVER, 9, &removed);
    WRITE(router_queue, forget, id);
    WRITE(routed_work, complete, id, 0);
    WRITE(receipts, update_status, &(struct status_record){id, true, 10, BYTES("")});
    WRITE(receipts, uncorrelate, &(struct correlation){7, id});
    WRITE(receipts, remove_unmatched, id);
    WRITE(receipts, settle, id);
    WRITE(ledger, erase, BYTES("1"));
    assert_holds(f, "", 0);
    roll_back(f);
    assert_holds(f, "1", 1);
}

CONTRACT(transactions, after_a_failure_nothing_is_found_and_nothing_commits)
{
    write_everywhere(f, 1);
    commit(f);
    write_everywhere(f, 2);
    error_set(&f->backend->failure, ERROR_UNAVAILABLE, "the first failure");
    WRITE(pending, complete, id_of(1));
    assert_holds(f, "", 0);
    f->backend->type->commit(f->backend);
    cr_assert_str_eq(f->backend->failure.text, "the first failure");

    f->backend->type->begin(f->backend);
    assert_holds(f, "1", 1);
}

CONTRACT(transactions, bytes_that_were_read_outlive_the_removal_of_their_record)
{
    admit(f, 1, 10, 900);
    commit(f);
    struct pending_messages found = READ(pending_messages, pending, read, IDS(1));
    WRITE(pending, complete, id_of(1));
    admit(f, 2, 10, 900);
    ASSERT_LISTED(READ(positions, pending, list_expired, START, NEVER, 9), "2");
    cr_assert(bytes_is(found.items[0].sender, "web") &&
              bytes_is(found.items[0].envelope, "envelope"));
}

CONTRACT(transactions, a_read_appends_to_what_was_found_before)
{
    admit(f, 1, 10, 900);
    admit(f, 2, 10, 900);
    struct pending_messages found = READ(pending_messages, pending, read, IDS(2));
    WRITE(pending, read, IDS(1), &f->arena, &found);
    ASSERT_LISTED(found, "2 1");
}

BOUNDED_CONTRACT(room, a_store_without_room_says_so_and_carries_on)
{
    cr_assert_geq(f->backend->type->room(f->backend), 1 << 20);
    make_small(f);
    cr_assert_lt(f->backend->type->room(f->backend), 1 << 20);
    write_everywhere(f, 1);
    commit(f);
    assert_holds(f, "1", 1);
}

CONTRACT(ledger, an_entry_is_replaced_by_name_until_it_is_erased)
{
    WRITE(ledger, write, &(struct ledger_entry){BYTES("depth"), 1, BYTES("")});
    WRITE(ledger, write, &(struct ledger_entry){BYTES("pause"), 1, BYTES("")});
    commit(f);
    WRITE(ledger, write, &(struct ledger_entry){BYTES("depth"), -5, BYTES("a\0b")});
    WRITE(ledger, erase, BYTES("pause"));
    WRITE(ledger, erase, BYTES("absent"));
    f->backend->type->ledger->probe(f->backend);
    commit(f);
    struct ledger_entries entries = read_ledger(f);
    cr_assert_eq(entries.count, 1);
    cr_assert(bytes_is(entries.items[0].name, "depth") && entries.items[0].number == -5);
    cr_assert(bytes_equal(entries.items[0].data, BYTES("a\0b")));
}

CONTRACT(transactions, writes_to_one_key_apply_in_their_order_however_they_are_batched)
{
    struct status_record status = {.id = id_of(1), .due = 1};
    WRITE(receipts, update_status, &status);
    WRITE(receipts, remove_status, status.id);
    WRITE(receipts, add_status, &status);
    WRITE(receipts, remove_status, status.id);
    WRITE(receipts, add_status, &status);
    for (status.due = 2; status.due <= 4; status.due++)
        WRITE(receipts, update_status, &status);
    struct status_record other = {.id = id_of(2), .due = 9};
    WRITE(receipts, update_status, &other);
    other.due = 5;
    WRITE(receipts, add_status, &other);
    commit(f);

    struct status_records found = READ(status_records, receipts, list_statuses, false, START, 9, 9);
    ASSERT_LISTED(found, "1 2");
    cr_assert(found.items[0].due == 4 && found.items[1].due == 5);
}

CONTRACT(transactions, a_transaction_of_many_megabytes_is_still_all_or_nothing)
{
    enum {
        COUNT = 300,
        SIZE = 20000
    };
    struct bytes content = bytes_at(ARENA_NEW(&f->arena, uint8_t, SIZE), SIZE);
    for (size_t kept = 0; kept <= COUNT; kept += COUNT) {
        for (unsigned i = 1; i <= COUNT; i++)
            WRITE(receipts, add_status, &(struct status_record){id_of(i), false, 1, content});
        (kept > 0 ? commit : roll_back)(f);
        cr_assert_eq(READ(status_records, receipts, list_statuses, false, START, 9, 999).count,
                     kept);
    }
}
