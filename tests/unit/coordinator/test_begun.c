/* The accepted parts of a message that must wait are kept, and their receipts count. */
#include "bench.h"

static uint64_t session;

/* Admits a message, and lets the dispatcher of "a" claim it. */
static struct message_id claimed(void)
{
    struct message_id id = admit_one();
    route_all("a");
    session = lease("a", NULL, 0);
    cr_assert_eq(claim(session, 1).work.count, 1);
    return id;
}

/* Gives the work back with two parts accepted, whose correlations are 1 and 2. */
static struct rpc_release_request release_request(struct rpc_returned returned)
{
    returned.begun = (struct rpc_begun){
        .sent_at = bench.now - SECOND, .split = BYTES("split"), .recipient = message().to.text};
    for (uint32_t number = 1; number <= 2; number++) {
        *ARRAY_ADD(&bench.arena, returned.begun.parts) =
            (struct rpc_part){.provider_id = BYTES("id"), .correlation = number, .number = number};
    }
    struct rpc_release_request request = {.session = session, .provider = BYTES("a")};
    *ARRAY_ADD(&bench.arena, request.work) = returned;
    return request;
}

static struct message_id begun(struct rpc_returned returned)
{
    returned.id = claimed();
    struct rpc_release_request request = release_request(returned);
    bench_call(RPC_METHOD_RELEASE, &request);
    return returned.id;
}

static struct rpc_work claim_from(const char *provider)
{
    struct rpc_claim_work_response response = claim(session = lease(provider, NULL, 0), 1);
    cr_assert_eq(response.work.count, 1);
    return response.work.items[0];
}

static void assert_both_parts(struct rpc_work work)
{
    cr_assert_eq(work.begun.parts.count, 2);
    const struct rpc_part *second = &work.begun.parts.items[1];
    cr_assert(second->number == 2 && second->correlation == 2 &&
              bytes_is(second->provider_id, "id"));
    cr_assert(bytes_is(work.begun.split, "split") && work.begun.sent_at != 0);
}

static void complete(struct message_id id, const uint64_t *correlations)
{
    struct rpc_complete_request request = complete_request(id, "a", correlations);
    request.outcomes.items[0].recipient = message().to.text;
    EACH(part, request.outcomes.items[0].parts)
        part->provider_id = BYTES("id");
    bench_call(RPC_METHOD_COMPLETE, &request);
}

static struct rpc_queue_counts operate(enum rpc_method method, const char *to)
{
    struct rpc_queue_request request = {.name = BYTES("a"), .to = bytes_of(to)};
    return ((struct rpc_queue_response *)bench_call(method, &request))->counts;
}

Test(begun, parts_come_back_with_every_claim_and_after_a_crash)
{
    FOR_EACH_PROFILE(profile) {
        struct message_id id = begun((struct rpc_returned){.delay = SECOND});
        bench_wait(SECOND);
        struct rpc_work work = claim_from("a");
        assert_both_parts(work);
        cr_assert(work.attempts == 0 && !work.in_doubt);

        bench_restart();
        route_all("a");
        assert_both_parts(claim_from("a"));
        cr_assert_eq(progress(id), RPC_PROGRESS_QUEUED, "%s", profile);
    }
}

Test(begun, parts_are_kept_although_the_session_or_the_epoch_has_ended)
{
    for (int restarts = 0; restarts < 2; restarts++) {
        FOR_EACH_PROFILE(profile) {
            struct rpc_release_request request =
                release_request((struct rpc_returned){.id = claimed()});
            if (restarts)
                bench_restart();
            else
                bench_disconnect(1);
            cr_assert_eq(bench_try(RPC_METHOD_RELEASE, &request)->failure.kind, ERROR_CONFLICT);
            route_all("a");
            assert_both_parts(claim_from("a"));
        }
    }
}

Test(begun, receipts_count_however_long_the_last_part_waits)
{
    FOR_EACH_PROFILE(profile) {
        receipt(1, RPC_STATE_DELIVERED);
        struct message_id id = begun((struct rpc_returned){0});
        receipt(2, RPC_STATE_DELIVERED);
        bench_wait(HOUR);
        cr_assert_eq(progress(id), RPC_PROGRESS_QUEUED);
        claim_from("a");
        complete(id, PARTS(1, 2, 3));
        cr_assert_eq(progress(id), RPC_PROGRESS_SUBMITTED);
        receipt(3, RPC_STATE_DELIVERED);
        cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED, "%s", profile);
        cr_assert_eq(events(NULL).items.count, 1);
    }
}

static void start(void)
{
    bench_start("fff");
}

TestSuite(waiting, .init = start, .fini = bench_finish);

Test(waiting, a_message_whose_awaited_parts_were_delivered_meanwhile_is_delivered_when_it_is_whole)
{
    struct message_id id = begun((struct rpc_returned){0});
    receipt(1, RPC_STATE_DELIVERED);
    receipt(2, RPC_STATE_DELIVERED);
    claim_from("a");
    complete(id, PARTS(1, 2));
    cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED);
}

Test(waiting, a_failed_part_ends_the_message_and_no_provider_gets_the_rest)
{
    struct message_id id = begun((struct rpc_returned){0});
    receipt(2, RPC_STATE_UNDELIVERABLE);
    cr_assert_eq(progress(id), RPC_PROGRESS_FAILED);
    cr_assert_eq(operate(RPC_METHOD_REROUTE_QUEUE, "b").done, 1);
    cr_assert_eq(claim(lease("b", NULL, 0), 1).work.count, 0);
    cr_assert_eq(depth(STAGE_PENDING), 0);
    cr_assert_eq(events(NULL).items.count, 1);
}

Test(waiting, a_transfer_drops_the_parts_and_their_receipts_no_longer_count)
{
    struct message_id id = begun((struct rpc_returned){0});
    operate(RPC_METHOD_REROUTE_QUEUE, "b");
    receipt(1, RPC_STATE_UNDELIVERABLE);
    cr_assert_eq(claim_from("b").begun.parts.count, 0);
    cr_assert_eq(progress(id), RPC_PROGRESS_QUEUED);
}

Test(waiting, it_cannot_be_cancelled_and_a_purge_fails_it)
{
    struct message_id id = begun((struct rpc_returned){.delay = HOUR});
    cr_assert_eq(cancel(id), RPC_RESULT_CONFLICT);
    cr_assert_eq(operate(RPC_METHOD_PURGE_QUEUE, NULL).done, 1);
    cr_assert_eq(progress(id), RPC_PROGRESS_FAILED);
    cr_assert_eq(depth(STAGE_PENDING), 0);
    struct rpc_claim_outbox_response told = events(NULL);
    cr_assert(told.items.count == 1 && bytes_is(told.items.items[0].event.provider_id, "id"));
}

Test(waiting, with_a_part_in_doubt_it_says_so_and_a_purge_leaves_it_unknown)
{
    struct message_id id = begun((struct rpc_returned){.in_doubt = true});
    cr_assert(claim_from("a").in_doubt);
    struct rpc_release_request request = {.session = session,
                                          .work = {&(struct rpc_returned){.id = id}, 1}};
    bench_call(RPC_METHOD_RELEASE, &request);
    operate(RPC_METHOD_PURGE_QUEUE, NULL);
    cr_assert_eq(progress(id), RPC_PROGRESS_UNKNOWN);
}

static uint64_t count_reads(void)
{
    struct coordinator_report report = bench_report();
    return report.meters[OPERATION_receipts_read_statuses].duration.count +
           report.meters[OPERATION_pending_recall].duration.count;
}

Test(waiting, ordinary_work_beside_it_is_claimed_without_reading_a_status_or_a_note)
{
    begun((struct rpc_returned){.delay = HOUR});
    admit_one();
    route_all("a");
    bench_restart();
    session = lease("a", NULL, 0);
    uint64_t before = count_reads();
    cr_assert_eq(claim(session, 10).work.count, 1);
    cr_assert_eq(count_reads(), before);
}
