#include "fixture.h"

#define LISTED(...) READ(works, routed_work, list, __VA_ARGS__)

static struct work_lane lane_to(const char *destination, const char *pool)
{
    return (struct work_lane){bytes_of(destination), bytes_of(pool), WORK_WAITING, 2};
}

static void record(struct fixture *f, unsigned number, uint32_t slot, struct work_lane lane,
                   int64_t due)
{
    struct work work = {
        .id = id_of(number), .slot = slot, .slot_count = 2, .lane = lane, .due = due};
    WRITE(routed_work, record, &work);
}

CONTRACT(routed_work, a_transfer_changes_where_and_when_and_keeps_the_rest)
{
    struct work_lane first = lane_to("a", "pool");
    struct work_lane second = {BYTES("longer"), BYTES(""), WORK_REROUTING, 3};
    WRITE(routed_work, record,
          &(struct work){id_of(1), 1, 2, first, 10, 3, 4, 5, true, false, true, BYTES("a\0b")});
    commit(f);
    struct work work = LISTED(&first, START, 1).items[0];
    cr_assert(work.due == 10 && work.generation == 3 && work.attempts == 4 && work.returns == 5);
    cr_assert(work.begun && !work.in_doubt);
    cr_assert(bytes_is(work.lane.destination, "a") && bytes_is(work.lane.pool, "pool"));

    WRITE(routed_work, transfer,
          &(struct work){id_of(1), 1, 9, second, 20, 6, 7, 8, false, true, false, {0}});
    WRITE(routed_work, transfer, &(struct work){.id = id_of(9), .lane = second, .due = 20});
    commit(f);
    ASSERT_LISTED(LISTED(&first, START, 9), "");
    ASSERT_LISTED(LISTED(&second, START, 9), "1");
    work = READ(works, routed_work, read, IDS(1)).items[0];
    cr_assert(work.due == 20 && work.generation == 6 && work.attempts == 7 && work.returns == 8);
    cr_assert(!work.begun && work.in_doubt);
    cr_assert(bytes_is(work.lane.destination, "longer") && work.lane.pool.size == 0);
    cr_assert(work.lane.state == WORK_REROUTING && work.lane.priority == 3);
    cr_assert(work.slot == 1 && work.slot_count == 2 && work.reports);
    cr_assert(bytes_equal(work.envelope, BYTES("a\0b")));
}

CONTRACT(routed_work, lanes_that_differ_in_any_way_are_apart)
{
    struct work_lane lanes[] = {
        lane_to("ab", ""),
        lane_to("a", "b"),
        lane_to("a", ""),
        {BYTES("a"), BYTES(""), WORK_REROUTING, 2},
        {BYTES("a"), BYTES(""), WORK_WAITING, 3},
    };
    for (unsigned i = 0; i < COUNT_OF(lanes); i++)
        record(f, i + 1, 0, lanes[i], 10);
    commit(f);
    for (unsigned i = 0; i < COUNT_OF(lanes); i++)
        ASSERT_LISTED(LISTED(&lanes[i], START, 9), arena_format(&f->arena, "%u", i + 1));
}

CONTRACT(routed_work, a_lane_pages_by_due_then_id_then_slot)
{
    struct work_lane lane = lane_to("a", "");
    record(f, 1, 0, lane, 20);
    record(f, 3, 0, lane, 10);
    record(f, 2, 1, lane, 10);
    record(f, 2, 0, lane, 10);
    commit(f);
    ASSERT_LISTED(LISTED(&lane, START, 9), "2 2 3 1");
    struct works page = LISTED(&lane, AFTER(10, 2), 2);
    ASSERT_LISTED(page, "2 3");
    cr_assert_eq(page.items[0].slot, 1);
    cr_assert_eq(page.items[0].envelope.size, 0);
}

CONTRACT(routed_work, terminal_work_is_in_no_lane_and_is_read_until_it_is_completed)
{
    struct work_lane lane = lane_to("a", "");
    record(f, 2, 0, lane, 10);
    record(f, 2, 1, lane_to("b", ""), 10);
    record(f, 3, 0, lane, 10);
    struct work done = {.id = id_of(2), .lane = lane, .due = 10};
    done.lane.state = WORK_TERMINAL;
    WRITE(routed_work, transfer, &done);
    commit(f);
    ASSERT_LISTED(LISTED(&lane, START, 9), "3");
    ASSERT_LISTED(LISTED(&done.lane, START, 9), "");
    ASSERT_FOUND(READ(works, routed_work, read, IDS(2, 9)), "2 2");

    WRITE(routed_work, complete, id_of(2), 0);
    WRITE(routed_work, complete, id_of(3), 0);
    WRITE(routed_work, complete, id_of(2), 7);
    commit(f);
    struct works left = READ(works, routed_work, read, IDS(2, 3));
    ASSERT_FOUND(left, "2");
    cr_assert_eq(left.items[0].slot, 1);
    ASSERT_LISTED(LISTED(&lane, START, 9), "");
}
