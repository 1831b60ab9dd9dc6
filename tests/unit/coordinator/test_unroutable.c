/* A reload makes every unroutable message due, and none of them may hold up another. */
#include "bench.h"

TestSuite(unroutable, .fini = bench_finish);

static void defer_many(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct envelope urgent = message();
        urgent.priority = PRIORITY_COUNT - 1;
        admit(urgent);
    }
    bench_wait(10 * MINUTE); /* so that their back-off is long */
    while (route_all(NULL) > 0)
        continue;
}

static void reload(void)
{
    select_all();
    select_with((struct rpc_select_request){.session = bench.router, .routes_changed = true});
    bench_wait(100);
}

Test(unroutable, a_new_message_is_routed_ahead_of_all_that_a_reload_woke)
{
    bench_start("fff");
    bench.settings.sms.router_queue_capacity = 2000;
    defer_many(3000);
    reload();
    cr_assert_eq(depth(STAGE_ROUTER_QUEUE), 512);

    struct message_id id = admit_one();
    assert_same_id(select_all().messages.items[0].id, id);

    while (route_all("a") > 0)
        continue;
    cr_assert_eq(depth(STAGE_ROUTED_WORK), 3001);
}
