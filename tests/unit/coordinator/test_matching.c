/* A receipt changes the status of its own message only, and a status ends only on evidence. */
#include "bench.h"

#define ALICE "447700900123"
#define BOB "447700900456"
#define ID UINT64_C(0x9000000000000900)

static void start(void)
{
    bench_start("fff");
}

TestSuite(matching, .init = start, .fini = bench_finish);

static struct message_id routed_to(const char *recipient)
{
    struct envelope envelope = message();
    envelope.to.text = bytes_of(recipient);
    admit(envelope);
    route_all("a");
    return envelope.id;
}

static void complete(struct message_id id, const char *recipient, const uint64_t *correlations)
{
    struct rpc_complete_request request = complete_request(id, "a", correlations);
    request.outcomes.items[0].recipient = bytes_of(recipient);
    bench_call(RPC_METHOD_COMPLETE, &request);
}

static struct message_id sent_to(const char *recipient)
{
    struct message_id id = routed_to(recipient);
    complete(id, recipient, PARTS(ID));
    return id;
}

static struct rpc_receipt receipt_of(const char *from, const char *to, enum rpc_state state)
{
    return (struct rpc_receipt){.correlation = ID,
                                .provider = BYTES("a"),
                                .state = state,
                                .final = true,
                                .received_at = bench.now + bench.clock_error,
                                .from = bytes_of(from),
                                .to = bytes_of(to)};
}

static void report(const char *from, const char *to, enum rpc_state state)
{
    struct rpc_receipt item = receipt_of(from, to, state);
    bench_call(RPC_METHOD_REPORT_DELIVERIES,
               &(struct rpc_report_deliveries_request){.receipts = {&item, 1}});
}

Test(matching, the_recipient_decides_in_whatever_form_the_provider_gives_it)
{
    const char *const forms[][2] = {
        {ALICE, "Shop"},         {"+" ALICE, "12345"}, {"00" ALICE, ""}, {"07700900123", "Shop"},
        {"7700900123", "12345"}, {"Shop", ALICE},      {"12345", ALICE}, {ALICE, BOB},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct message_id alice = sent_to(ALICE), bob = sent_to("+" BOB);
        report(forms[i][0], forms[i][1], RPC_STATE_DELIVERED);
        report(BOB, "Shop", RPC_STATE_UNDELIVERABLE);
        cr_assert_eq(progress(alice), RPC_PROGRESS_DELIVERED, "%zu", i);
        cr_assert_eq(progress(bob), RPC_PROGRESS_FAILED, "%zu", i);
    }
}

Test(matching, a_unique_id_matches_whatever_the_addresses_say)
{
    const char *const addresses[] = {"", "Shop", BOB, "4477009XXXXX"};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        struct message_id id = sent_to(ALICE);
        report(addresses[i], "12345", RPC_STATE_DELIVERED);
        cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED, "%s", addresses[i]);
    }
}

Test(matching, a_receipt_for_a_message_that_has_ended_is_not_given_to_the_next_with_its_id)
{
    struct message_id alice = sent_to(ALICE);
    report(ALICE, "Shop", RPC_STATE_UNDELIVERABLE);
    struct message_id bob = sent_to(BOB);

    report(ALICE, "Shop", RPC_STATE_UNDELIVERABLE);
    report(BOB, "Shop", RPC_STATE_DELIVERED);

    cr_assert_eq(progress(alice), RPC_PROGRESS_FAILED);
    cr_assert_eq(progress(bob), RPC_PROGRESS_DELIVERED);
}

Test(matching, the_sender_address_tells_two_messages_for_one_recipient_apart)
{
    struct envelope bank = message();
    bank.from.text = BYTES("Bank");
    admit(bank);
    route_all("a");
    complete(bank.id, ALICE, PARTS(ID));
    struct message_id shop = sent_to(ALICE);

    report(ALICE, "Bank", RPC_STATE_DELIVERED);
    report(ALICE, "Shop", RPC_STATE_UNDELIVERABLE);

    cr_assert_eq(progress(bank.id), RPC_PROGRESS_DELIVERED);
    cr_assert_eq(progress(shop), RPC_PROGRESS_FAILED);
}

Test(matching, a_receipt_that_does_not_tell_two_recipients_apart_changes_nothing)
{
    struct message_id british = sent_to(ALICE), french = sent_to("337700900123");
    report("", "", RPC_STATE_DELIVERED);
    report("7700900123", "", RPC_STATE_DELIVERED);
    cr_assert_eq(events(NULL).items.count, 0);

    /* Nor does a repeat, once only the other recipient is left. */
    report(ALICE, "", RPC_STATE_UNDELIVERABLE);
    report(ALICE, "", RPC_STATE_UNDELIVERABLE);
    cr_assert_eq(progress(british), RPC_PROGRESS_FAILED);
    cr_assert_eq(progress(french), RPC_PROGRESS_SUBMITTED);
}

Test(matching, a_receipt_that_overtakes_its_outcome_is_not_given_to_another_recipient)
{
    for (int restarts = 0; restarts < 2; restarts++) {
        struct message_id alice = sent_to(ALICE), bob = routed_to(BOB);
        claim(lease("a", NULL, 0), 1);
        if (restarts)
            bench_restart();
        report(BOB, "Shop", RPC_STATE_UNDELIVERABLE);
        cr_assert_eq(progress(alice), RPC_PROGRESS_SUBMITTED);
        complete(bob, BOB, PARTS(ID));
        report(ALICE, "Shop", RPC_STATE_DELIVERED);
        cr_assert(progress(alice) == RPC_PROGRESS_DELIVERED &&
                  progress(bob) == RPC_PROGRESS_FAILED);
    }
}

Test(matching, keys_that_were_stored_without_a_recipient_are_told_apart_too)
{
    struct message_id alice = routed_to(ALICE), bob = routed_to(BOB);
    submitted(alice, "a", PARTS(ID));
    submitted(bob, "a", PARTS(ID));
    report(ALICE, "", RPC_STATE_DELIVERED);
    cr_assert(progress(alice) == RPC_PROGRESS_DELIVERED && progress(bob) == RPC_PROGRESS_SUBMITTED);
}

enum {
    CROWD = 300, /* more than a search reads of one id */
};

static const char *crowd_member(int number)
{
    return arena_format(&bench.arena, "447700%06d", number);
}

Test(matching, each_of_a_crowd_with_one_id_gets_its_own_receipt_early_swapped_or_not)
{
    struct message_id ids[CROWD];
    for (int i = 0; i < CROWD; i++)
        ids[i] = routed_to(crowd_member(i));
    claim(lease("a", NULL, 0), CROWD);
    for (int i = 1; i < CROWD; i += 2)
        report("1234567", crowd_member(i), RPC_STATE_UNDELIVERABLE);
    for (int i = CROWD; i-- > 0;)
        complete(ids[i], crowd_member(i), PARTS(ID));
    report("", "", RPC_STATE_EXPIRED);
    for (int i = CROWD - 2; i >= 0; i -= 2)
        report(crowd_member(i), "1234567", RPC_STATE_DELIVERED);
    for (int i = 0; i < CROWD; i++)
        cr_assert_eq(progress(ids[i]), i % 2 ? RPC_PROGRESS_FAILED : RPC_PROGRESS_DELIVERED, "%d",
                     i);
}

Test(matching, a_crowd_for_one_recipient_needs_no_addresses_until_there_is_another)
{
    for (int i = 0; i < CROWD; i++)
        sent_to(ALICE);
    struct rpc_report_deliveries_request request = {0};
    while (request.receipts.count < CROWD / 2)
        *ARRAY_ADD(&bench.arena, request.receipts) = receipt_of("", "", RPC_STATE_DELIVERED);
    bench_call(RPC_METHOD_REPORT_DELIVERIES, &request);
    cr_assert_eq(bench_report().description.awaited_receipts, CROWD / 2);

    sent_to(BOB);
    report("", "", RPC_STATE_DELIVERED);
    cr_assert_eq(bench_report().description.unmatched_receipts, 1);
}

static struct message_id sent_valid_for_an_hour(void)
{
    bench.settings.dlr.timeout = MINUTE;
    struct envelope envelope = message();
    envelope.expires_at = bench.now + HOUR;
    admit(envelope);
    route_all("a");
    complete(envelope.id, ALICE, PARTS(ID));
    return envelope.id;
}

Test(matching, a_receipt_is_awaited_until_after_the_validity_wherever_the_wall_clock_puts_that)
{
    for (int64_t step = 0; step <= HOUR; step += HOUR) {
        struct message_id id = sent_valid_for_an_hour();
        bench.clock_error = -step;
        bench_wait(step + HOUR + MINUTE / 2);
        cr_assert_eq(progress(id), RPC_PROGRESS_SUBMITTED);
        bench_wait(MINUTE);
        cr_assert_eq(progress(id), RPC_PROGRESS_UNKNOWN);
    }
}

Test(matching, a_late_receipt_corrects_unknown_and_spares_a_later_use_of_its_id)
{
    bench.settings.dlr.timeout = MINUTE;
    struct message_id alice = sent_to(ALICE);
    bench_wait(2 * MINUTE);
    cr_assert_eq(progress(alice), RPC_PROGRESS_UNKNOWN);
    struct message_id bob = sent_to(BOB);
    report(ALICE, "Shop", RPC_STATE_DELIVERED);
    cr_assert(progress(alice) == RPC_PROGRESS_DELIVERED && progress(bob) == RPC_PROGRESS_SUBMITTED);

    struct rpc_claim_outbox_response told = events(NULL);
    cr_assert(told.items.count == 2 && told.items.items[1].event.kind == RECEIPT_DELIVERED);
    struct rpc_describe_response counts = bench_report().description;
    cr_assert(counts.awaited_receipts == 1 && counts.finished_statuses == 1);
}

Test(matching, an_early_receipt_waits_for_as_long_as_its_outcome_is_held_up)
{
    struct message_id id = routed_to(ALICE);
    claim(lease("a", NULL, 0), 1);
    struct rpc_complete_request request = complete_request(id, "a", PARTS(ID));
    report(ALICE, "Shop", RPC_STATE_DELIVERED);
    bench_wait(3 * bench.settings.dlr.unmatched_timeout);
    bench_call(RPC_METHOD_COMPLETE, &request);
    cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED);
}

Test(matching, a_part_of_unknown_fate_is_no_failure_and_hides_none)
{
    struct message_id unknown = sent_to(ALICE);
    report(ALICE, "", RPC_STATE_UNKNOWN);
    cr_assert_eq(progress(unknown), RPC_PROGRESS_UNKNOWN);

    struct message_id failed = routed_to(ALICE);
    complete(failed, ALICE, PARTS(ID, 7));
    report(ALICE, "", RPC_STATE_UNKNOWN);
    receipt(7, RPC_STATE_UNDELIVERABLE);
    cr_assert_eq(progress(failed), RPC_PROGRESS_FAILED);
}

Test(matching, a_receipt_matches_after_the_wall_clock_has_stepped_back)
{
    struct message_id id = sent_to(ALICE);
    bench.clock_error = -HOUR;
    bench_wait(5 * MINUTE);
    report(ALICE, "", RPC_STATE_DELIVERED);
    cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED);
}

Test(matching, a_stamp_from_before_a_step_hides_no_receipt_after_a_restart)
{
    bench.clock_error = 5 * SECOND;
    struct message_id id = routed_to(ALICE);
    struct rpc_complete_request outcome = complete_request(id, "a", PARTS(ID));
    outcome.outcomes.items[0].sent_at = bench.now + bench.clock_error;
    bench.clock_error = 0;
    bench_wait(2 * SECOND);
    bench_restart();

    bench_call(RPC_METHOD_COMPLETE, &outcome);
    report(ALICE, "Shop", RPC_STATE_DELIVERED);

    cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED);
}
