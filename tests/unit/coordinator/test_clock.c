/* Steps of the wall clock, while the store runs and between runs. The bench reboots at a restart.
 */
#include "bench.h"

static void start(void)
{
    bench_start("fff");
}

TestSuite(clock, .init = start, .fini = bench_finish);

static int64_t wall_clock(void)
{
    return bench.now + bench.clock_error;
}

static void set_clock_error(int64_t error)
{
    bench.clock_error = error;
    bench_wait(2 * SECOND);
}

/* Each is 0, or from now. */
static struct message_id admit_timed(int64_t delay, int64_t validity, bool is_relative)
{
    struct envelope envelope = message();
    envelope.accepted_at = wall_clock();
    envelope.not_before = delay != 0 ? wall_clock() + delay : 0;
    envelope.expires_at = validity != 0 ? wall_clock() + validity : 0;
    envelope.not_before_is_relative = envelope.expiry_is_relative = is_relative;
    struct rpc_admitted admitted = admit(envelope);
    cr_assert_eq(admitted.result, RPC_RESULT_OK);
    return admitted.id;
}

static void assert_selected_after(int64_t delay)
{
    bench_wait(delay - 10 * SECOND);
    cr_assert_eq(depth(STAGE_ROUTER_QUEUE), 0);
    bench_wait(20 * SECOND);
    cr_assert_eq(route_all("a"), 1);
}

static void assert_expires_after(struct message_id id, int64_t validity)
{
    bench_wait(validity - 10 * SECOND);
    cr_assert_neq(progress(id), RPC_PROGRESS_EXPIRED);
    bench_wait(20 * SECOND);
    cr_assert_eq(progress(id), RPC_PROGRESS_EXPIRED);
}

Test(clock, what_is_admitted_after_a_step_keeps_its_times)
{
    const int64_t errors[] = {-HOUR, HOUR, 0};
    for (size_t i = 0; i < 2 * COUNT_OF(errors); i++) {
        set_clock_error(errors[i / 2]);
        assert_expires_after(admit_timed(0, 5 * MINUTE, i % 2), 5 * MINUTE);
        admit_timed(30 * MINUTE, 0, i % 2);
        assert_selected_after(30 * MINUTE);
    }
}

Test(clock, an_interval_that_has_begun_keeps_its_length)
{
    const int64_t errors[] = {HOUR, -HOUR};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        struct message_id id = admit_timed(5 * MINUTE, 10 * MINUTE, true);
        set_clock_error(errors[i]);
        assert_selected_after(5 * MINUTE);
        assert_expires_after(id, 5 * MINUTE - 10 * SECOND);
    }
}

Test(clock, a_named_time_comes_sooner_when_the_clock_steps_forward)
{
    struct message_id id = admit_timed(HOUR + 5 * MINUTE, HOUR + 10 * MINUTE, false);
    set_clock_error(HOUR);
    assert_selected_after(5 * MINUTE);
    assert_expires_after(id, 5 * MINUTE - 10 * SECOND);
}

Test(clock, a_named_time_comes_later_when_the_clock_steps_back)
{
    struct message_id id = admit_timed(5 * MINUTE, 10 * MINUTE, false);
    set_clock_error(-HOUR);
    bench_restart();
    assert_selected_after(HOUR + 5 * MINUTE);
    assert_expires_after(id, 5 * MINUTE - 10 * SECOND);
}

Test(clock, a_step_forward_by_days_ends_no_wait)
{
    struct message_id awaited = admit_one();
    route_all("a");
    submitted(awaited, "a", PARTS(7));
    struct message_id queued = admit_one();

    set_clock_error(30 * DAY);
    bench_restart();
    bench_wait(MINUTE);

    cr_assert_eq(progress(awaited), RPC_PROGRESS_SUBMITTED);
    cr_assert_eq(progress(queued), RPC_PROGRESS_QUEUED);
}

Test(clock, what_was_due_is_due_after_a_restart_with_the_clock_set_back)
{
    admit_one();
    route_all("a");
    admit_one();

    bench.clock_error = -HOUR;
    bench_restart();

    cr_assert_eq(route_all("a"), 1);
    cr_assert_eq(claim(lease("a", NULL, 0), 10).work.count, 2);
}

Test(clock, a_start_without_a_time_expires_nothing_once_the_clock_is_right_again)
{
    struct message_id id = admit_one();
    bench.clock_error = -10000 * DAY;
    bench_restart();

    bench.clock_error = 0;
    bench.now += MINUTE;
    bench_restart();
    bench_wait(MINUTE);

    cr_assert_eq(progress(id), RPC_PROGRESS_QUEUED);
}

Test(clock, the_time_that_the_store_was_down_counts)
{
    set_clock_error(-HOUR);
    struct message_id id = admit_timed(0, 20 * MINUTE, true);
    bench.now += 10 * MINUTE;
    bench_restart();
    assert_expires_after(id, 10 * MINUTE);
}

Test(clock, an_end_is_told_by_the_wall_clock)
{
    set_clock_error(-HOUR);
    cr_assert_eq(cancel(admit_timed(MINUTE, 0, true)), RPC_RESULT_OK);
    int64_t ended_at = wall_clock();

    cr_assert_eq(events("").items.items[0].event.occurred_at, ended_at);
    struct rpc_list_finished_request request = {.after.at = ended_at, .before = ended_at + 1};
    struct rpc_list_finished_response *listed = bench_call(RPC_METHOD_LIST_FINISHED, &request);
    cr_assert_eq(listed->messages.count, 1);
    cr_assert_eq(listed->messages.items[0].finished_at, ended_at);
}
