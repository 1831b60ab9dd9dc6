#include "bench.h"

#include <poll.h>

Test(meters, a_slow_call_is_not_counted_again_for_the_quick_ones_after_it)
{
    struct backend backend = {0};
    struct storage storage = {.backends[STAGE_PENDING] = &backend};
    int64_t began = clock_monotonic_microseconds();
    for (int call = 0; call < 16; call++) {
        int64_t started = storage_start_measuring(&storage, OPERATION_pending_read);
        if (call == 0)
            poll(NULL, 0, 20);
        storage_measure(&storage, OPERATION_pending_read, started);
    }
    int64_t elapsed = clock_monotonic_microseconds() - began;

    const struct histogram *duration = &storage.meters[OPERATION_pending_read].duration;
    cr_assert_eq(duration->count, 16);
    cr_assert_geq((int64_t)duration->sum_microseconds, 20000);
    cr_assert_lt((int64_t)duration->sum_microseconds, 2 * elapsed);
}

Test(meters, what_a_failed_commit_undid_is_not_counted)
{
    bench_start("fff");
    struct rpc_admit_request request = admit_request(message());
    bench_fail_next_commit(BACKEND_FILE, COMMIT_FAILS);
    cr_assert_eq(bench_try(RPC_METHOD_ADMIT, &request)->failure.kind, ERROR_UNAVAILABLE);
    cr_assert_eq(bench_report().counters.admitted, 0);

    bench_wait(SECOND);
    bench_call(RPC_METHOD_ADMIT, &request);
    cr_assert_eq(bench_report().counters.admitted, 1);
    cr_assert_eq(bench_report().counters.selected, 1);
    bench_finish();
}
