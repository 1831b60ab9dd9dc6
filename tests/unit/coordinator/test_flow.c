#include "bench.h"

static void start(void)
{
    bench_start("mmm");
}

TestSuite(flow, .init = start, .fini = bench_finish);

Test(flow, a_message_stays_pending_until_its_last_copy_ends)
{
    struct message_id id = admit_one();
    route_all("a,b");
    cr_assert_eq(depth(STAGE_ROUTER_QUEUE), 0);
    submitted(id, "b", NO_RECEIPT);
    cr_assert_eq(depth(STAGE_PENDING), 1);
    cr_assert_eq(claim(lease("b", NULL, 0), 10).work.count, 0);
    cr_assert_eq(claim(lease("a", NULL, 0), 10).work.count, 1);
    submitted(id, "a", NO_RECEIPT);
    cr_assert_eq(depth(STAGE_PENDING) + depth(STAGE_ROUTED_WORK), 0);
}

Test(flow, admitting_an_id_again_changes_nothing_even_after_its_status_is_evicted)
{
    bench.settings.dlr.capacity = 1;
    struct envelope first = message();
    first.receipt_events = 0;
    admit(first);
    admit(first);
    cr_assert_eq(route_all("a"), 1);
    submitted(first.id, "a", NO_RECEIPT);
    admit(first);
    struct message_id second = admit_one();
    cr_assert_eq(route_all("a"), 1);
    submitted(second, "a", NO_RECEIPT);
    cr_assert_eq(bench_report().counters.statuses_evicted, 1);
    cr_assert_eq(admit(first).result, RPC_RESULT_OK);
    cr_assert_eq(depth(STAGE_PENDING), 0);
}

Test(flow, a_full_store_refuses_and_takes_more_once_it_has_room)
{
    bench.settings.sms.pending_capacity = 2;
    struct message_id id = admit_one();
    admit_one();
    cr_assert_eq(admit(message()).result, RPC_RESULT_CAPACITY);
    cr_assert_eq(cancel(id), RPC_RESULT_OK);
    admit_one();
    cr_assert_eq(depth(STAGE_PENDING), 2);
}

Test(flow, selection_is_bounded_and_takes_the_most_urgent_and_then_the_oldest)
{
    bench.settings.sms.router_queue_capacity = 1;
    const uint8_t priorities[] = {0, 1, 3, 1, 3};
    const size_t order[] = {0, 2, 4, 1, 3};
    struct message_id ids[5];
    for (size_t i = 0; i < 5; i++) {
        struct envelope envelope = message();
        envelope.priority = priorities[i];
        ids[i] = admit(envelope).id;
    }
    for (size_t i = 0; i < 5; i++) {
        struct rpc_select_response selected = select_all();
        cr_assert_eq(selected.messages.count, 1);
        assert_same_id(selected.messages.items[0].id, ids[order[i]]);
        record(ids[order[i]], "a");
    }
    struct rpc_claim_work_response claimed = claim(lease("a", NULL, 0), 10);
    const size_t sent[] = {2, 4, 1, 3, 0};
    for (size_t i = 0; i < 5; i++)
        assert_same_id(claimed.work.items[i].id, ids[sent[i]]);
}

Test(flow, a_scheduled_message_waits_and_blocks_no_other)
{
    struct envelope later = message();
    later.not_before = bench.now + MINUTE;
    admit(later);
    admit_one();
    cr_assert_eq(route_all("a"), 1);
    cr_assert_eq(progress(later.id), RPC_PROGRESS_SCHEDULED);
    bench_wait(MINUTE);
    cr_assert_eq(route_all("a"), 1);
}

Test(flow, a_message_expires_at_any_stage_with_a_receipt_unless_a_dispatcher_holds_it)
{
    bench.settings.sms.max_age = 5 * SECOND;
    struct message_id held = admit_one();
    admit_one();
    route_all("a");
    claim(lease("a", NULL, 0), 1);
    admit_one();
    route_all(NULL);
    admit_one();
    bench_wait(7 * SECOND);
    struct rpc_claim_outbox_response told = events(NULL);
    cr_assert_eq(told.items.count, 3);
    EACH(item, told.items)
        cr_assert_eq(item->event.state, RPC_STATE_EXPIRED);
    cr_assert_eq(progress(held), RPC_PROGRESS_QUEUED);
    cr_assert_eq(bench_report().description.unroutable, 0);
}

Test(flow, an_unroutable_message_frees_its_place_and_is_woken_by_new_routes)
{
    admit_one();
    bench_wait(MINUTE);
    route_all(NULL);
    cr_assert_eq(depth(STAGE_ROUTER_QUEUE), 0);
    cr_assert_eq(bench_report().description.unroutable, 1);
    cr_assert_eq(select_all().messages.count, 0);
    struct rpc_select_response woken = select_with(
        (struct rpc_select_request){.session = bench.router, .limit = 9, .routes_changed = true});
    cr_assert_eq(woken.messages.count, 1);
    record(woken.messages.items[0].id, NULL);
    cr_assert_eq(select_all().messages.count, 0);
    bench_wait(2 * MINUTE);
    cr_assert_eq(route_all("a"), 1);
}

Test(flow, recording_again_returns_the_first_record)
{
    struct message_id id = admit_one();
    route_all("a");
    struct rpc_recorded again = record(id, "b,c");
    cr_assert_eq(again.earlier.count, 1);
    cr_assert(bytes_is(again.earlier.items[0].name, "a"));
    cr_assert_eq(depth(STAGE_ROUTED_WORK), 1);
}

Test(flow, memory_routed_work_stops_at_its_capacity)
{
    bench.settings.sms.routed_work_capacity = 3;
    struct message_id first = admit_one(), second = admit_one();
    select_all();
    cr_assert_eq(record(first, "a,b").result, RPC_RESULT_OK);
    cr_assert_eq(record(second, "a,b").result, RPC_RESULT_CAPACITY);
    cr_assert_eq(select_all().messages.count, 0);
    submitted(first, "a", NO_RECEIPT);
    cr_assert_eq(route_all("a,b"), 1);
}

Test(flow, claims_return_when_their_holder_disconnects_or_stops_renewing)
{
    admit_one();
    route_all("a");
    uint64_t session = lease("a", NULL, 0);
    cr_assert_eq(claim(session, 10).work.count, 1);
    cr_assert_eq(claim(session, 10).work.count, 0);
    bench_disconnect(1);
    cr_assert_eq(bench_report().claims, 0);
    cr_assert_eq(claim(lease("a", NULL, 0), 10).work.count, 1);
    bench_wait(bench.settings.rpc.lease + 2 * SECOND);
    cr_assert_eq(bench_report().claims, 0);
}

Test(flow, a_provider_is_leased_to_one_holder)
{
    lease("a", NULL, 0);
    struct rpc_attach_request other = {
        .role = RPC_ROLE_PROVIDER, .holder = BYTES("other"), .provider = BYTES("a")};
    cr_assert_eq(bench_try(RPC_METHOD_ATTACH, &other)->failure.kind, ERROR_OWNERSHIP);
    bench_disconnect(1);
    bench_call(RPC_METHOD_ATTACH, &other);
}

Test(flow, a_transfer_raises_the_generation_and_a_stale_outcome_is_ignored)
{
    struct message_id id = admit_one();
    route_all("a");
    uint64_t session = lease("a", NULL, 0);
    claim(session, 1);
    bench_call(RPC_METHOD_RELEASE,
               &(struct rpc_release_request){
                   session, .work = {&(struct rpc_returned){.id = id, .reroute = true}, 1}});
    struct rpc_selected selected = select_all().messages.items[0];
    cr_assert(selected.transfer && selected.returns == 1);
    struct rpc_record_destinations_request request = record_request(id, "b");
    request.routes.items[0].transfer = true;
    request.routes.items[0].destination = selected.destination;
    bench_call(RPC_METHOD_RECORD_DESTINATIONS, &request);

    submitted(id, "a", NO_RECEIPT);
    cr_assert_eq(progress(id), RPC_PROGRESS_QUEUED);
    cr_assert_eq(claim(lease("b", NULL, 0), 10).work.items[0].generation, 1);
}

Test(flow, cancel_is_refused_once_a_dispatcher_may_have_sent_the_message)
{
    struct message_id taken = admit_one(), waiting = admit_one();
    route_all("a");
    claim(lease("a", NULL, 0), 1);
    cr_assert_eq(cancel(taken), RPC_RESULT_CONFLICT);
    bench_disconnect(1);
    cr_assert_eq(cancel(taken), RPC_RESULT_CONFLICT);
    cr_assert_eq(cancel(waiting), RPC_RESULT_OK);
    cr_assert_eq(events(NULL).items.items[0].event.state, RPC_STATE_DELETED);
    cr_assert_eq(claim(lease("a", NULL, 0), 10).work.count, 1);
}

Test(flow, a_stopping_store_takes_reports_but_no_admissions_or_claims)
{
    struct message_id id = admit_one();
    admit_one();
    route_all("a");
    uint64_t session = lease("a", NULL, 0);
    claim(session, 1);
    bench.stopping = true;
    cr_assert_eq(admit(message()).result, RPC_RESULT_UNAVAILABLE);
    cr_assert_eq(claim(session, 10).work.count, 0);
    submitted(id, "a", NO_RECEIPT);
    cr_assert_eq(bench_report().claims, 0);
    cr_assert_eq(depth(STAGE_PENDING), 1);
}
