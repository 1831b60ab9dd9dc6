#include "bench.h"

Test(recovery, each_profile_resumes_at_the_stage_that_it_recorded)
{
    FOR_EACH_PROFILE(profile) {
        bench.settings.sms.router_queue_capacity = 2;
        admit_one();
        route_all("old");
        for (int i = 0; i < 5; i++)
            admit_one();
        bench_restart();

        size_t selected = profile[1] == 'f' ? 2 : 0, routed = profile[2] == 'f' ? 1 : 0;
        struct recovery_summary found = bench_report().recovery;
        cr_assert_eq(found.restored[STAGE_PENDING], 6, "%s", profile);
        cr_assert_eq(found.restored[STAGE_ROUTER_QUEUE], selected, "%s", profile);
        cr_assert_eq(found.restored[STAGE_ROUTED_WORK], routed, "%s", profile);
        cr_assert_eq(found.to_select, 6 - selected - routed, "%s", profile);
        while (route_all("new") > 0)
            continue;
        cr_assert_eq(bench_report().counters.selected, found.to_select, "%s", profile);
        cr_assert_eq(claim(lease("old", NULL, 0), 10).work.count, routed, "%s", profile);
        cr_assert_eq(claim(lease("new", NULL, 0), 10).work.count, 6 - routed, "%s", profile);
    }
}

Test(recovery, work_that_a_dispatcher_still_holds_is_not_handed_out_again)
{
    FOR_EACH_PROFILE(profile) {
        struct message_id id = admit_one();
        route_all("a");
        claim(lease("a", NULL, 0), 10);
        bench_restart();
        cr_assert_eq(cancel(id), RPC_RESULT_UNAVAILABLE, "%s", profile);
        uint64_t session = lease("a", &(struct rpc_work_key){.id = id}, 1);
        cr_assert_eq(cancel(id), RPC_RESULT_CONFLICT, "%s", profile);
        route_all("a");
        cr_assert_eq(claim(session, 10).work.count, 0, "%s", profile);
        submitted(id, "a", NO_RECEIPT);
        cr_assert_eq(depth(STAGE_PENDING) + bench_report().claims, 0, "%s", profile);
    }
}

Test(recovery, the_outcome_of_a_lost_destination_keeps_its_receipt_but_not_a_copy_from_going)
{
    bench_start("fmm");
    struct message_id id = admit_one();
    route_all("copy,a");
    bench_restart();
    submitted(id, "a", PARTS(7));
    cr_assert_eq(depth(STAGE_PENDING), 1);
    receipt(7, RPC_STATE_DELIVERED);
    cr_assert_eq(events(NULL).items.count, 1);
    route_all("copy,a");
    cr_assert_eq(claim(lease("a", NULL, 0), 10).work.count, 0);
    cr_assert_eq(claim(lease("copy", NULL, 0), 10).work.count, 1);
    bench_finish();
}

Test(recovery, a_message_that_was_on_its_way_during_a_restart_is_not_reported_as_expired)
{
    bench_start("fmm");
    struct envelope envelope = message();
    envelope.expires_at = bench.now + SECOND;
    admit(envelope);
    route_all("a");
    bench_restart();
    lease("a", &(struct rpc_work_key){.id = envelope.id}, 1);
    bench_wait(3 * SECOND);
    select_all();
    cr_assert_eq(progress(envelope.id), RPC_PROGRESS_QUEUED);

    submitted(envelope.id, "a", PARTS(7));
    bench_wait(3 * SECOND);
    cr_assert_eq(depth(STAGE_PENDING), 0);
    receipt(7, RPC_STATE_DELIVERED);
    cr_assert_eq(progress(envelope.id), RPC_PROGRESS_DELIVERED);
    bench_finish();
}

Test(recovery, held_work_cannot_be_cancelled_after_its_message_was_routed_elsewhere)
{
    bench_start("fmm");
    struct message_id id = admit_one();
    route_all("a");
    bench_restart();
    route_all("b");
    lease("a", &(struct rpc_work_key){.id = id}, 1);
    cr_assert_eq(cancel(id), RPC_RESULT_CONFLICT);
    bench_finish();
}

static void fail_then_repeat(enum backend_kind backend, enum commit_fault fault,
                             enum rpc_method method, const void *request)
{
    bench_fail_next_commit(backend, fault);
    cr_assert_eq(bench_try(method, request)->failure.kind, ERROR_UNAVAILABLE);
    cr_assert_eq(bench_report().outage.kind, ERROR_UNAVAILABLE);
    bench_wait(SECOND);
    bench_call(method, request);
}

Test(recovery, a_failed_or_ambiguous_commit_at_any_point_loses_and_repeats_nothing)
{
    for (int round = 0; round < 4; round++) {
        enum commit_fault fault = round % 2 ? COMMIT_FAILS : COMMIT_LOSES_ITS_ANSWER;
        FOR_EACH_PROFILE(profile) {
            enum backend_kind backend = round < 2 ? BACKEND_FILE : bench.settings.profile.receipts;
            struct envelope envelope = message();
            struct rpc_admit_request admission = admit_request(envelope);
            fail_then_repeat(backend, fault, RPC_METHOD_ADMIT, &admission);
            cr_assert_eq(select_all().messages.count, 1, "%s", profile);

            struct rpc_record_destinations_request routes = record_request(envelope.id, "a");
            fail_then_repeat(backend, fault, RPC_METHOD_RECORD_DESTINATIONS, &routes);
            cr_assert_eq(select_all().messages.count, 0, "%s", profile);
            cr_assert_eq(claim(lease("a", NULL, 0), 10).work.count, 1, "%s", profile);

            struct rpc_complete_request outcome = complete_request(envelope.id, "a", PARTS(7));
            fail_then_repeat(backend, fault, RPC_METHOD_COMPLETE, &outcome);
            cr_assert_eq(depth(STAGE_PENDING) + depth(STAGE_ROUTED_WORK), 0, "%s", profile);
            receipt(7, RPC_STATE_DELIVERED);
            cr_assert_eq(events(NULL).items.count, 1, "%s", profile);
        }
    }
}

Test(recovery, a_committed_handoff_completes_its_work_without_the_dispatcher)
{
    bench_start("fffp");
    struct message_id id = admit_one();
    route_all("a");
    bench_fail_next_commit(BACKEND_FILE, COMMIT_FAILS);
    struct rpc_complete_request outcome = complete_request(id, "a", PARTS(7));
    cr_assert_eq(bench_try(RPC_METHOD_COMPLETE, &outcome)->failure.kind, ERROR_UNAVAILABLE);
    bench_restart();
    cr_assert_eq(bench_report().recovery.reconciled, 1);
    cr_assert_eq(depth(STAGE_PENDING), 0);
    bench_finish();
}

Test(recovery, a_handoff_whose_answer_was_lost_ends_its_copy_without_the_dispatcher)
{
    FOR_EACH_PROFILE(profile) {
        struct message_id id = admit_one();
        route_all("a,b");
        struct rpc_complete_request outcome = complete_request(id, "a", NO_RECEIPT);
        bench_fail_next_commit(bench.settings.profile.receipts, COMMIT_LOSES_ITS_ANSWER);
        cr_assert_eq(bench_try(RPC_METHOD_COMPLETE, &outcome)->failure.kind, ERROR_UNAVAILABLE);
        bench_wait(SECOND);
        cr_assert_eq(claim(lease("a", NULL, 0), 10).work.count, 0, "%s", profile);
        cr_assert_eq(claim(lease("b", NULL, 0), 10).work.count, 1, "%s", profile);
    }
}

Test(recovery, a_restart_neither_loses_nor_extends_a_multipart_deadline)
{
    bench_start("fff");
    struct envelope part = message();
    part.concatenation = (struct concatenation){.reference = 1, .total = 2, .number = 1};
    admit(part);
    bench_wait(20 * SECOND);
    bench_restart();
    bench_wait(9 * SECOND);
    cr_assert_eq(select_all().messages.count, 0);
    bench_wait(2 * SECOND);
    cr_assert_eq(select_all().messages.count, 1);
    bench_finish();
}

Test(recovery, a_store_that_stops_just_after_a_crash_gives_the_dispatcher_time_to_report)
{
    bench_start("fff");
    lease("a", NULL, 0);
    bench_restart();
    cr_assert(bench_report().awaits_holders);
    lease("a", NULL, 0);
    cr_assert_not(bench_report().awaits_holders);
    bench_restart();
    bench_wait(5 * SECOND);
    cr_assert_not(bench_report().awaits_holders);
    bench_finish();
}

Test(recovery, a_message_that_a_vanished_dispatcher_held_is_never_called_cancelled)
{
    FOR_EACH_PROFILE(profile) {
        struct message_id id = admit_one();
        route_all("a");
        cr_assert_eq(claim(lease("a", NULL, 0), 1).work.count, 1);
        bench_disconnect(1);
        bench_restart();
        cr_assert_eq(cancel(id), RPC_RESULT_CONFLICT, "%s", profile);

        route_all("a");
        struct rpc_queue_response *purged =
            bench_call(RPC_METHOD_PURGE_QUEUE, &(struct rpc_queue_request){.name = BYTES("a")});
        cr_assert_eq(purged->counts.tried, 1, "%s", profile);
        cr_assert_eq(progress(id), RPC_PROGRESS_UNKNOWN, "%s", profile);
    }
}

Test(recovery, a_status_stays_until_its_last_copy_ends_so_that_the_sender_is_told_once)
{
    FOR_EACH_PROFILE(profile) {
        bench.settings.dlr.retention = SECOND;
        struct message_id id = admit_one();
        route_all("copy,a");
        submitted(id, "a", PARTS(7));
        receipt(7, RPC_STATE_DELIVERED);
        bench_wait(3 * SECOND);
        bench_restart();

        route_all("copy,a");
        cr_assert_eq(claim(lease("a", NULL, 0), 1).work.count, 0, "%s", profile);
        cr_assert_eq(progress(id), RPC_PROGRESS_DELIVERED, "%s", profile);
        bench_wait(3 * SECOND);
        submitted(id, "copy", NO_RECEIPT);
        bench_wait(3 * SECOND);
        cr_assert_eq(events(NULL).items.count, 1, "%s", profile);
        cr_assert_eq(bench_report().description.finished_statuses, 0, "%s", profile);
    }
}

Test(recovery, a_status_is_not_evicted_before_the_other_engine_has_completed_its_message)
{
    bench_start("fffp");
    struct message_id id = admit_one();
    route_all("a");
    bench.settings.dlr.capacity = 1;
    struct rpc_complete_request request = complete_request(id, "a", NO_RECEIPT);
    request.outcomes.items[0].ending = RPC_ENDING_REJECTED;
    bench_fail_next_commit(BACKEND_FILE, COMMIT_FAILS);
    cr_assert_eq(bench_try(RPC_METHOD_COMPLETE, &request)->failure.kind, ERROR_UNAVAILABLE);
    bench_wait(2 * SECOND);

    cr_assert_eq(depth(STAGE_PENDING), 0);
    cr_assert_eq(events(NULL).items.count, 1);
    cr_assert_eq(bench_report().counters.statuses_evicted, 1);
    bench_finish();
}

Test(recovery, an_admission_repeated_to_an_empty_store_is_not_sent_again_after_its_outcome)
{
    bench_start("mmm");
    struct envelope envelope = message();
    admit(envelope);
    bench_restart();
    admit(envelope);
    submitted(envelope.id, "a", PARTS(7));
    route_all("a");
    cr_assert_eq(depth(STAGE_PENDING), 0);
    bench_finish();
}
