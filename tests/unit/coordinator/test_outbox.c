#include "bench.h"

static void start(void)
{
    bench_start("mmm");
}

TestSuite(outbox, .init = start, .fini = bench_finish);

/* Leaves one callback in the outbox, claimed, and returns the request that puts it off. */
static struct rpc_settle_outbox_request failed_callback(int64_t delay)
{
    cr_assert_eq(events(NULL).items.count, 0);
    cr_assert_eq(cancel(admit_one()), RPC_RESULT_OK);
    struct rpc_claim_outbox_response *claimed =
        bench_call(RPC_METHOD_CLAIM_OUTBOX,
                   &(struct rpc_claim_outbox_request){.session = bench.outbox, .limit = 1});
    cr_assert_eq(claimed->items.count, 1);
    struct rpc_settle_outbox_request request = {0};
    *ARRAY_ADD(&bench.arena, request.items) = (struct rpc_settled){
        .id = claimed->items.items[0].id, .settlement = RPC_SETTLEMENT_RETRY, .delay = delay};
    return request;
}

Test(outbox, a_repeated_settlement_counts_one_attempt)
{
    struct rpc_settle_outbox_request request = failed_callback(SECOND);
    bench_call(RPC_METHOD_SETTLE_OUTBOX, &request);
    bench_call(RPC_METHOD_SETTLE_OUTBOX, &request);
    bench_wait(2 * SECOND);
    struct rpc_claim_outbox_response told = events(NULL);
    cr_assert_eq(told.items.count, 1);
    cr_assert_eq(told.items.items[0].attempts, 1);
}

static struct rpc_claim_outbox_response claim_within(uint32_t capacity)
{
    struct rpc_claim_outbox_request request = {
        .session = bench.outbox, .limit = 1000, .per_endpoint = 32, .capacity = capacity};
    const struct rpc_claim_outbox_response *response =
        bench_call(RPC_METHOD_CLAIM_OUTBOX, &request);
    return *response;
}

static void settle_all(struct rpc_claim_outbox_response claimed, enum rpc_settlement settlement)
{
    struct rpc_settle_outbox_request request = {0};
    EACH(item, claimed.items)
        *ARRAY_ADD(&bench.arena, request.items) =
            (struct rpc_settled){.id = item->id, .settlement = settlement};
    bench_call(RPC_METHOD_SETTLE_OUTBOX, &request);
    bench_wait(SECOND);
}

static void post_for(const char *login, int endpoint, int count)
{
    for (int i = 0; i < count; i++) {
        struct envelope envelope = message();
        envelope.login = bytes_of(login);
        envelope.callback_url =
            bytes_of(arena_format(&bench.arena, "http://host-%d/%d", endpoint, i));
        cr_assert_eq(cancel(admit(envelope).id), RPC_RESULT_OK);
    }
}

static void post_to(int endpoint, int count)
{
    post_for("web", endpoint, count);
}

Test(outbox, an_endpoint_has_its_whole_concurrency_only_while_it_answers)
{
    events(NULL);
    post_to(0, 50);
    struct rpc_claim_outbox_response claimed = claim_within(4096);
    cr_assert_eq(claimed.items.count, 4);
    settle_all(claimed, RPC_SETTLEMENT_DONE);
    claimed = claim_within(4096);
    cr_assert_eq(claimed.items.count, 32);
    settle_all(claimed, RPC_SETTLEMENT_RETRY);
    cr_assert_eq(claim_within(4096).items.count, 4);
}

Test(outbox, any_number_of_failing_endpoints_leave_half_the_room)
{
    events(NULL);
    for (int endpoint = 0; endpoint < 40; endpoint++)
        post_for(arena_format(&bench.arena, "login-%d", endpoint), endpoint, 1);
    settle_all(claim_within(4096), RPC_SETTLEMENT_RETRY);
    cr_assert_eq(claim_within(16).items.count, 8);
    post_to(40, 1);
    cr_assert_eq(claim_within(16).items.count, 1);
}

Test(outbox, a_login_with_any_number_of_hanging_hosts_leaves_room_for_another_on_the_same_host)
{
    events(NULL);
    for (int endpoint = 0; endpoint < 100; endpoint++)
        post_to(endpoint, 5);
    size_t hanging = claim_within(256).items.count;
    cr_assert(hanging > 32 && hanging < 64, "%zu", hanging);
    cr_assert_eq(claim_within(256).items.count, 0);
    post_for("other", 0, 4);
    cr_assert_eq(claim_within(256).items.count, 4);
}

Test(outbox, a_replay_takes_every_logins_items_a_page_at_a_time)
{
    events(NULL);
    post_for("one", 0, 400);
    post_for("other", 0, 400);
    struct rpc_claim_outbox_request all = {.session = bench.outbox, .limit = 1000};
    const struct rpc_claim_outbox_response *claimed = bench_call(RPC_METHOD_CLAIM_OUTBOX, &all);
    settle_all(*claimed, RPC_SETTLEMENT_EXHAUSTED);
    cr_assert_eq(bench_report().description.exhausted, 800);

    struct rpc_replay_outbox_request request = {0};
    const struct rpc_replay_outbox_response *first = bench_call(RPC_METHOD_REPLAY_OUTBOX, &request);
    request.mark = first->mark;
    const struct rpc_replay_outbox_response *second =
        bench_call(RPC_METHOD_REPLAY_OUTBOX, &request);
    cr_assert(first->more && !second->more);
    cr_assert_eq(first->replayed + second->replayed, 800);
    cr_assert_eq(events(NULL).items.count, 800);
}

Test(outbox, a_replayed_receipt_waits_a_whole_retention_for_its_bind)
{
    bench.settings.dlr.retention = HOUR;
    struct envelope envelope = message();
    envelope.origin = ORIGIN_SMPP;
    events(NULL);
    cr_assert_eq(cancel(admit(envelope).id), RPC_RESULT_OK);
    bench_wait(50 * MINUTE);
    events("nobody");
    struct rpc_claim_outbox_request request = {bench.outbox, .limit = 1, .login = BYTES("web")};
    const struct rpc_claim_outbox_response *claimed = bench_call(RPC_METHOD_CLAIM_OUTBOX, &request);
    settle_all(*claimed, RPC_SETTLEMENT_EXHAUSTED);

    bench_wait(50 * MINUTE);
    bench_call(RPC_METHOD_REPLAY_OUTBOX, &(struct rpc_replay_outbox_request){0});
    bench_wait(50 * MINUTE);
    cr_assert_eq(events("web").items.count, 1);
}

Test(outbox, a_login_whose_receipts_have_waited_a_minute_is_described)
{
    post_to(0, 2);
    post_to(1, 1);
    bench_wait(50 * SECOND);
    post_for("other", 0, 1);
    bench_wait(20 * SECOND);
    const struct rpc_describe_response *description =
        bench_call(RPC_METHOD_DESCRIBE, &(struct rpc_empty){0});
    cr_assert_eq(description->stalled.count, 1);
    const struct rpc_outbox_backlog *stalled = description->stalled.items;
    cr_assert(bytes_is(stalled->name, "web") && stalled->depth == 3 && !stalled->smpp);
    cr_assert_eq(stalled->waited / SECOND, 70);
}

Test(outbox, a_replay_does_not_take_what_was_given_up_again_meanwhile)
{
    events(NULL);
    post_to(0, 2);
    settle_all(claim_within(0), RPC_SETTLEMENT_EXHAUSTED);
    struct rpc_replay_outbox_request request = {0};
    const struct rpc_replay_outbox_response *response =
        bench_call(RPC_METHOD_REPLAY_OUTBOX, &request);
    cr_assert_eq(response->replayed, 2);
    request.mark = response->mark;

    struct rpc_claim_outbox_response again = claim_within(0);
    cr_assert_eq(again.items.count, 2);
    cr_assert_eq(again.items.items[0].attempts, 0);
    settle_all(again, RPC_SETTLEMENT_EXHAUSTED);
    response = bench_call(RPC_METHOD_REPLAY_OUTBOX, &request);
    cr_assert_eq(response->replayed, 0);
}

Test(outbox, delays_still_end_after_the_clock_is_set_back)
{
    struct rpc_settle_outbox_request request = failed_callback(5 * SECOND);
    bench_call(RPC_METHOD_SETTLE_OUTBOX, &request);
    bench.clock_error = -HOUR;
    bench_wait(4 * SECOND);
    cr_assert_eq(events(NULL).items.count, 0);
    bench_wait(7 * SECOND);
    cr_assert_eq(events(NULL).items.count, 1);
}

Test(outbox, a_receipt_posted_after_a_claim_of_the_same_step_is_not_passed_over)
{
    struct envelope expiring = message();
    expiring.expires_at = bench.now + 100;
    admit(expiring);
    events(NULL);
    select_all();
    bench.now += 100;

    /* Its id, from a dispatcher's clock, sorts after the one that the receipt will get. */
    struct envelope inbound = message();
    inbound.id = message_id_next(&bench.ids, bench.now + SECOND);
    inbound.origin = ORIGIN_PROVIDER;
    inbound.ingress = BYTES("carrier");
    struct rpc_inbound item = {.envelope = admit_request(inbound).admissions.items[0].envelope};
    struct rpc_attach_request attach = {.role = RPC_ROLE_ROUTER, .holder = BYTES("other")};
    struct rpc_attach_response *other = bench_call(RPC_METHOD_ATTACH, &attach);
    const struct bench_request requests[] = {
        {RPC_METHOD_DETACH, &(struct rpc_detach_request){.session = bench.router}},
        {RPC_METHOD_REPORT_DELIVERIES,
         &(struct rpc_report_deliveries_request){.inbound = {&item, 1}}},
        {RPC_METHOD_CLAIM_OUTBOX,
         &(struct rpc_claim_outbox_request){
             .session = bench.outbox, .limit = 10, .providers = {&inbound.ingress, 1}}},
        {RPC_METHOD_RECORD_DESTINATIONS,
         &(struct rpc_record_destinations_request){
             .select = {.session = other->session, .limit = 10}}},
    };
    bench_call_together(requests, COUNT_OF(requests));

    struct rpc_claim_outbox_response *next = bench_call(requests[2].method, requests[2].request);
    cr_assert_eq(next->items.count, 1);
    cr_assert_eq(next->items.items[0].event.kind, RECEIPT_EXPIRED);
}

Test(outbox, a_copy_that_outlasts_retention_tells_the_sender_nothing_more)
{
    bench.settings.dlr.retention = bench.settings.dlr.timeout = SECOND;
    bench.settings.sms.max_age = MINUTE;
    struct message_id id = admit_one();
    route_all("copy,a");
    submitted(id, "a", PARTS(7));
    receipt(7, RPC_STATE_DELIVERED);
    cr_assert_eq(events(NULL).items.count, 1);
    bench_wait(3 * SECOND);

    submitted(id, "copy", NO_RECEIPT);
    cr_assert_eq(depth(STAGE_PENDING), 0);
    cr_assert_eq(bench_report().counters.endings[RPC_ENDING_SUBMITTED], 2);
    bench_wait(2 * MINUTE);
    cr_assert_eq(events(NULL).items.count, 0);
}

/* Every step looks at every endpoint, so their number must have a bound. */
Test(outbox, a_login_that_names_ever_new_hosts_gets_one_queue_for_the_rest)
{
    enum {
        OWN_QUEUES = 2048,
        HOSTS = OWN_QUEUES + 100,
    };
    for (int host = 0; host < HOSTS; host++)
        post_to(host, 1);
    struct envelope other = message();
    other.login = BYTES("other");
    cr_assert_eq(cancel(admit(other).id), RPC_RESULT_OK);

    /* One claim for each queue. */
    events("nobody");
    struct rpc_claim_outbox_request request = {
        .session = bench.outbox, .limit = 2 * HOSTS, .per_endpoint = 1};
    const struct rpc_claim_outbox_response *first = bench_call(RPC_METHOD_CLAIM_OUTBOX, &request);
    cr_assert_eq(first->items.count, OWN_QUEUES + 2);
    assert_same_id(first->items.items[OWN_QUEUES + 1].event.message_id, other.id);

    settle_all(*first, RPC_SETTLEMENT_DONE);
    cr_assert_eq(events(NULL).items.count, HOSTS - OWN_QUEUES - 1);
}
