#include "fixture.h"

#define STATUSES(...) READ(status_records, receipts, list_statuses, __VA_ARGS__)
#define OUTBOX(...) READ(outbox_records, receipts, list_outbox, __VA_ARGS__)
#define RESOLVED(key) READ(correlations, receipts, resolve, &(uint64_t){key}, 1)

CONTRACT(receipts, finished_and_unfinished_statuses_are_listed_apart_by_time)
{
    for (unsigned i = 1; i <= 4; i++)
        WRITE(receipts, add_status,
              &(struct status_record){id_of(i), false, 50 - i * 10, BYTES("s")});
    commit(f);
    ASSERT_LISTED(STATUSES(false, START, 30, 9), "4 3 2");
    ASSERT_LISTED(STATUSES(false, AFTER(10, 4), NEVER, 2), "3 2");

    WRITE(receipts, update_status, &(struct status_record){id_of(2), true, 5, BYTES("do\0ne")});
    WRITE(receipts, update_status, &(struct status_record){id_of(9), true, 5, BYTES("absent")});
    WRITE(receipts, remove_status, id_of(3));
    WRITE(receipts, remove_status, id_of(8));
    commit(f);
    ASSERT_LISTED(STATUSES(false, START, NEVER, 9), "4 1");
    ASSERT_LISTED(STATUSES(true, START, NEVER, 9), "2");
    struct status_records found = READ(status_records, receipts, read_statuses, IDS(2, 3, 9));
    ASSERT_FOUND(found, "2");
    cr_assert(found.items[0].finished && found.items[0].due == 5);
    cr_assert(bytes_equal(found.items[0].content, BYTES("do\0ne")));
}

CONTRACT(receipts, keys_and_messages_correlate_many_to_many)
{
    const struct correlation all[] = {
        {7, id_of(1)},
        {7, id_of(2)},
        {UINT64_MAX, id_of(1)},
        {0, id_of(3)},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        WRITE(receipts, correlate, &all[i]);
    commit(f);
    ASSERT_FOUND(RESOLVED(7), "1 2");
    ASSERT_FOUND(READ(correlations, receipts, resolve, (const uint64_t[]){0, 8, UINT64_MAX}, 3),
                 "1 3");
    cr_assert_eq(RESOLVED(UINT64_MAX).items[0].key, UINT64_MAX);

    WRITE(receipts, uncorrelate, &all[0]);
    WRITE(receipts, uncorrelate, &(struct correlation){0, id_of(1)});
    WRITE(receipts, correlate, &(struct correlation){8, id_of(1)});
    commit(f);
    ASSERT_FOUND(RESOLVED(7), "2");
    ASSERT_FOUND(RESOLVED(8), "1");
    ASSERT_FOUND(RESOLVED(UINT64_MAX), "1");
    ASSERT_FOUND(RESOLVED(0), "3");
}

CONTRACT(receipts, unmatched_receipts_are_found_by_key_and_listed_by_arrival)
{
    const uint64_t keys[] = {UINT64_MAX, 5, 6};
    for (unsigned i = 1; i <= 4; i++)
        WRITE(receipts, hold_unmatched,
              &(struct unmatched_receipt){id_of(i), keys[i % 2], BYTES("early")});
    commit(f);
    struct unmatched_receipts found =
        READ(unmatched_receipts, receipts, find_unmatched, RANGE(UINT64_MAX, UINT64_MAX, 9));
    ASSERT_FOUND(found, "2 4");
    cr_assert(found.items[0].key == UINT64_MAX && bytes_is(found.items[0].content, "early"));
    ASSERT_LISTED(READ(unmatched_receipts, receipts, list_unmatched, id_of(1), 2), "2 3");

    WRITE(receipts, remove_unmatched, id_of(2));
    WRITE(receipts, remove_unmatched, id_of(9));
    commit(f);
    ASSERT_FOUND(READ(unmatched_receipts, receipts, find_unmatched, RANGE(4, 6, 9)), "1 3");
    ASSERT_FOUND(
        READ(unmatched_receipts, receipts, find_unmatched, RANGE(UINT64_MAX - 1, UINT64_MAX, 9)),
        "4");
}

CONTRACT(receipts, a_range_finds_its_first_rows_and_not_the_thousands_that_follow)
{
    enum {
        CROWD = 20000
    };
    const uint64_t base = UINT64_C(0x9000000000000000);
    for (unsigned i = CROWD; i >= 1; i--) {
        WRITE(receipts, correlate, &(struct correlation){base + 5, id_of(i)});
        WRITE(receipts, hold_unmatched, &(struct unmatched_receipt){id_of(i), base + 5, BYTES("")});
    }
    WRITE(receipts, correlate, &(struct correlation){base + 6, id_of(7)});
    WRITE(receipts, correlate, &(struct correlation){base + 4, id_of(8)});
    commit(f);

    struct correlations found =
        READ(correlations, receipts, resolve_ranges, RANGE(base, base + 9, 3));
    size_t firsts = 0;
    EACH(row, found)
        firsts += row->key == base + 4 || (row->key == base + 5 && number_of(row->id) <= 2);
    cr_assert(firsts == 3 && found.count <= 4 * 3);
    cr_assert_eq(READ(unmatched_receipts, receipts, find_unmatched, RANGE(base, base + 9, 3)).count,
                 3);

    struct key_range ends[] = {{base, base + 4, 9}, {base + 6, base + 9, 9}};
    ASSERT_FOUND(READ(correlations, receipts, resolve_ranges, (struct key_ranges){ends, 2}), "7 8");
    for (unsigned i = 2; i <= CROWD; i++)
        WRITE(receipts, uncorrelate, &(struct correlation){base + 5, id_of(i)});
    commit(f);
    ASSERT_FOUND(READ(correlations, receipts, resolve_ranges, RANGE(base, base + 9, 9)), "1 7 8");
}

CONTRACT(receipts, each_endpoint_has_an_outbox_in_which_items_wait_until_settled)
{
    const struct bytes near = BYTES("near");
    const struct bytes far = BYTES("far");
    for (unsigned i = 1; i <= 4; i++)
        WRITE(receipts, post,
              &(struct outbox_record){id_of(i), i < 4 ? near : far, 10, 0, BYTES("event")});
    commit(f);
    ASSERT_LISTED(OUTBOX(near, AFTER(10, 1), 1), "2");
    ASSERT_LISTED(OUTBOX(BYTES("other"), START, 9), "");

    WRITE(receipts, repost, &(struct outbox_record){id_of(1), near, 99, 1, BYTES("again")});
    WRITE(receipts, repost, &(struct outbox_record){id_of(2), far, 5, 1, BYTES("moved")});
    WRITE(receipts, repost, &(struct outbox_record){id_of(9), far, 5, 1, BYTES("absent")});
    WRITE(receipts, settle, id_of(4));
    WRITE(receipts, settle, id_of(8));
    commit(f);
    ASSERT_LISTED(OUTBOX(near, START, 9), "3 1");
    ASSERT_LISTED(OUTBOX(far, START, 9), "2");
    struct outbox_records found = READ(outbox_records, receipts, read_outbox, IDS(1, 4));
    ASSERT_FOUND(found, "1");
    cr_assert(found.items[0].due == 99 && found.items[0].attempts == 1);
    cr_assert(bytes_equal(found.items[0].endpoint, near) &&
              bytes_is(found.items[0].content, "again"));
}

static struct correlation scattered(unsigned number)
{
    return (struct correlation){bytes_hash(bytes_at(&number, sizeof(number)), 0), id_of(number)};
}

/* Enough that a backend which keeps recent ones apart has moved some and is moving more. */
CONTRACT(receipts, each_of_many_correlations_is_found_once_until_it_is_removed)
{
    enum {
        COUNT = 150000,
        STRIDE = 97,
    };
    for (unsigned number = 1; number <= COUNT; number++) {
        struct correlation correlation = scattered(number);
        WRITE(receipts, correlate, &correlation);
    }
    for (int round = 0; round < 3; round++) {
        for (unsigned number = 1; number <= COUNT; number += STRIDE) {
            struct correlation correlation = scattered(number);
            struct correlations found = RESOLVED(correlation.key);
            bool removed = (int)(number / STRIDE % 3) < round;
            if (found.count != !removed || (!removed && number_of(found.items[0].id) != number))
                cr_assert_fail("%u was found %zu times in round %d", number, found.count, round);
            if ((int)(number / STRIDE % 3) == round)
                WRITE(receipts, uncorrelate, &correlation);
        }
        commit(f);
        for (unsigned number = 1; number <= COUNT / 8; number++) {
            struct correlation correlation = scattered((round + 1) * COUNT + number);
            WRITE(receipts, correlate, &correlation);
        }
    }
}
