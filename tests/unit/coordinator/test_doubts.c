/* What a dispatcher may have held when it died is in doubt, and nothing else is. */
#include "bench.h"

static struct message_id routed(const char *provider)
{
    struct message_id id = admit_one();
    route_all(provider);
    return id;
}

static void come_back_empty(void)
{
    lease("a", NULL, 0);
}

static void stay_away(void)
{
    bench_wait(bench.settings.rpc.lease + 2 * SECOND);
}

static void be_replaced(void)
{
    bench_wait(4 * SECOND);
    bench_call(RPC_METHOD_ATTACH, &(struct rpc_attach_request){.role = RPC_ROLE_PROVIDER,
                                                               .holder = BYTES("other"),
                                                               .provider = BYTES("a")});
}

Test(doubts, only_what_was_claimed_is_past_cancelling_after_both_die)
{
    void (*const fates[])(void) = {come_back_empty, stay_away, be_replaced};
    for (size_t i = 0; i < COUNT_OF(fates); i++) {
        FOR_EACH_PROFILE(profile) {
            struct envelope scheduled = message();
            scheduled.not_before = bench.now + DAY;
            admit(scheduled);
            struct message_id elsewhere = routed("down");
            struct message_id held[] = {routed("a"), routed("a")}, behind = routed("a");
            cr_assert_eq(claim(lease("a", NULL, 0), 2).work.count, 2);

            /* The second restart comes before anybody has asked what the first one lost. */
            bench_restart();
            bench_restart();
            cr_assert_eq(cancel(held[0]), RPC_RESULT_UNAVAILABLE);
            fates[i]();
            cr_assert_eq(cancel(held[0]), RPC_RESULT_CONFLICT, "%s %zu", profile, i);

            bench_restart();
            stay_away();
            cr_assert_eq(cancel(held[1]), RPC_RESULT_CONFLICT, "%s %zu", profile, i);
            cr_assert_eq(cancel(scheduled.id), RPC_RESULT_OK);
            cr_assert_eq(cancel(elsewhere), RPC_RESULT_OK);
            cr_assert_eq(cancel(behind), RPC_RESULT_OK);
        }
    }
}

Test(doubts, claims_in_quick_succession_are_all_covered)
{
    FOR_EACH_PROFILE(profile) {
        uint64_t session = lease("a", NULL, 0);
        struct message_id held[300];
        for (size_t i = 0; i < COUNT_OF(held); i++) {
            held[i] = routed("a");
            cr_assert_eq(claim(session, 1).work.count, 1);
        }
        bench_restart();
        come_back_empty();
        for (size_t i = 0; i < COUNT_OF(held); i++)
            cr_assert_eq(cancel(held[i]), RPC_RESULT_CONFLICT, "%s %zu", profile, i);
    }
}

Test(doubts, work_that_came_back_untried_can_be_cancelled_after_both_die)
{
    FOR_EACH_PROFILE(profile) {
        struct rpc_returned returned = {.id = routed("a")};
        struct rpc_release_request release = {.session = lease("a", NULL, 0),
                                              .work = {&returned, 1}};
        claim(release.session, 1);
        bench_call(RPC_METHOD_RELEASE, &release);
        bench_wait(SECOND);
        bench_restart();
        come_back_empty();
        cr_assert_eq(cancel(returned.id), RPC_RESULT_OK, "%s", profile);
    }
}

Test(doubts, the_next_dispatcher_is_told_of_the_doubt)
{
    FOR_EACH_PROFILE(profile) {
        routed("a");
        routed("a");
        cr_assert_not(claim(lease("a", NULL, 0), 1).work.items[0].in_doubt);
        bench_restart();
        uint64_t session = lease("a", NULL, 0);
        route_all("a");
        struct rpc_claim_work_response again = claim(session, 2);
        cr_assert(again.work.items[0].in_doubt && !again.work.items[1].in_doubt, "%s", profile);
    }
}

Test(doubts, what_is_in_doubt_expires_as_unknown)
{
    FOR_EACH_PROFILE(profile) {
        bench.settings.sms.max_age = MINUTE;
        struct message_id held = routed("a"), unsent = routed("a");
        claim(lease("a", NULL, 0), 1);
        bench_disconnect(1);
        bench_restart();
        bench_wait(MINUTE + 2 * SECOND);
        cr_assert_eq(progress(held), RPC_PROGRESS_UNKNOWN, "%s", profile);
        cr_assert_eq(progress(unsent), RPC_PROGRESS_EXPIRED, "%s", profile);
        cr_assert_eq(events(NULL).items.count, 2);
    }
}
