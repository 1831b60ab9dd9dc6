#include "bench.h"

static void start(void)
{
    bench_start("mmm");
}

TestSuite(receipts, .init = start, .fini = bench_finish);

static struct message_id sent(const uint64_t *correlations)
{
    struct message_id id = admit_one();
    route_all("a");
    submitted(id, "a", correlations);
    return id;
}

Test(receipts, a_long_message_is_delivered_with_its_last_part_and_told_once)
{
    struct message_id id = sent(PARTS(1, 2));
    receipt(2, RPC_STATE_DELIVERED);
    receipt(2, RPC_STATE_DELIVERED);
    cr_assert_eq(progress(id), RPC_PROGRESS_SUBMITTED);
    receipt(1, RPC_STATE_DELIVERED);
    receipt(1, RPC_STATE_UNDELIVERABLE);
    cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED);
    cr_assert_eq(events(NULL).items.count, 1);
}

Test(receipts, one_failed_part_fails_the_message)
{
    struct message_id id = sent(PARTS(1, 2, 3));
    receipt(1, RPC_STATE_DELIVERED);
    receipt(2, RPC_STATE_UNDELIVERABLE);
    receipt(3, RPC_STATE_DELIVERED);
    cr_assert_eq(progress(id), RPC_PROGRESS_FAILED);
    struct rpc_claim_outbox_response told = events(NULL);
    cr_assert(told.items.count == 1 && told.items.items[0].event.kind == RECEIPT_FAILED);
}

Test(receipts, a_receipt_that_overtakes_its_outcome_is_held_for_it)
{
    receipt(7, RPC_STATE_DELIVERED);
    cr_assert_eq(progress(sent(PARTS(7))), RPC_PROGRESS_DELIVERED);
    cr_assert_eq(bench_report().description.unmatched_receipts, 0);
}

Test(receipts, a_held_receipt_is_not_credited_to_a_later_use_of_its_id)
{
    receipt(7, RPC_STATE_DELIVERED);
    bench_wait(MINUTE);
    cr_assert_eq(progress(sent(PARTS(7))), RPC_PROGRESS_SUBMITTED);
    bench_wait(bench.settings.dlr.unmatched_timeout);
    cr_assert_eq(bench_report().description.unmatched_receipts, 0);
}

Test(receipts, the_newest_use_of_an_id_wins)
{
    struct message_id older = sent(PARTS(7)), newer = sent(PARTS(7));
    receipt(7, RPC_STATE_DELIVERED);
    cr_assert_eq(progress(older), RPC_PROGRESS_SUBMITTED);
    cr_assert_eq(progress(newer), RPC_PROGRESS_DELIVERED);
}

Test(receipts, a_receipt_that_never_comes_ends_unknown_and_retention_ends_that)
{
    bench.settings.dlr.timeout = bench.settings.dlr.retention = 10 * SECOND;
    struct message_id id = sent(PARTS(7));
    receipt(7, RPC_STATE_ENROUTE);
    bench_wait(12 * SECOND);
    cr_assert_eq(progress(id), RPC_PROGRESS_UNKNOWN);
    struct rpc_claim_outbox_response told = events(NULL);
    cr_assert(told.items.count == 1 && told.items.items[0].event.state == RPC_STATE_UNKNOWN);
    bench_wait(12 * SECOND);
    cr_assert_eq(bench_report().description.finished_statuses, 0);
}

Test(receipts, unknown_receipts_take_a_tenth_of_the_capacity_at_most)
{
    bench.settings.dlr.capacity = 50;
    for (uint64_t correlation = 1; correlation <= 100; correlation++)
        receipt(correlation, RPC_STATE_DELIVERED);
    cr_assert_eq(bench_report().description.unmatched_receipts, 5);
    admit_one();
}

static void flood_from_b(size_t count)
{
    struct rpc_report_deliveries_request request = {0};
    while (request.receipts.count < count) {
        *ARRAY_ADD(&bench.arena, request.receipts) = (struct rpc_receipt){
            .correlation = 99, .provider = BYTES("b"), .state = RPC_STATE_DELIVERED, .final = true};
    }
    bench_call(RPC_METHOD_REPORT_DELIVERIES, &request);
    cr_assert_eq(bench_report().description.unmatched_receipts, 1000);
}

Test(receipts, a_flood_from_before_or_after_a_restart_evicts_no_other_providers_early_receipt)
{
    bench_finish();
    bench_start("fff");
    bench.settings.dlr.capacity = 10000;
    flood_from_b(1500);
    bench_wait(SECOND);
    bench_restart();

    struct message_id id = admit_one();
    route_all("a");
    receipt(7, RPC_STATE_DELIVERED);
    for (size_t count = 1; count <= 4096; count *= 4)
        flood_from_b(count);
    submitted(id, "a", PARTS(7));
    cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED);
    bench_wait(bench.settings.dlr.unmatched_timeout + 2 * SECOND);
    cr_assert_eq(bench_report().description.unmatched_receipts, 0);
}

static struct envelope part(uint8_t number, const char *text)
{
    struct envelope envelope = message();
    envelope.origin = ORIGIN_SMPP;
    envelope.body = bytes_of(text);
    envelope.concatenation = (struct concatenation){.reference = 9, .total = 3, .number = number};
    return envelope;
}

Test(receipts, parts_join_in_order_and_each_gets_its_own_receipt)
{
    struct envelope third = part(3, "c"), first = part(1, "a"), repeat = part(1, "a"),
                    second = part(2, "b");
    admit(third);
    admit(first);
    assert_same_id(admit(repeat).id, first.id);
    cr_assert_eq(select_all().messages.count, 0);
    admit(second);
    assert_same_id(admit(second).id, second.id);
    assert_same_id(admit(repeat).id, first.id);
    cr_assert_eq(depth(STAGE_PENDING), 1);

    struct envelope joined;
    struct error error;
    cr_assert(envelope_decode(select_all().messages.items[0].envelope, &joined, &error));
    cr_assert(bytes_is(joined.body, "abc"));
    record(joined.id, "a");
    submitted(joined.id, "a", PARTS(1));
    receipt(1, RPC_STATE_DELIVERED);
    struct rpc_claim_outbox_response told = events("web");
    cr_assert_eq(told.items.count, 3);
    assert_same_id(told.items.items[0].event.message_id, first.id);
    assert_same_id(told.items.items[1].event.message_id, second.id);
    assert_same_id(told.items.items[2].event.message_id, third.id);
}

Test(receipts, parts_go_out_singly_at_their_deadline_or_when_their_number_is_reused)
{
    admit(part(1, "a"));
    admit(part(2, "b"));
    admit(part(1, "other"));
    cr_assert_eq(route_all("a"), 2);
    bench_wait(29 * SECOND);
    cr_assert_eq(route_all("a"), 0);
    bench_wait(2 * SECOND);
    cr_assert_eq(route_all("a"), 1);
}
