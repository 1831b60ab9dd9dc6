#include "rig.h"

TestSuite(calls, .init = rig_start_connected, .fini = rig_stop);

Test(calls, are_answered_in_any_order)
{
    enum {
        COUNT = 300
    };
    static struct outcome outcomes[COUNT];
    struct rpc_call *calls[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        rig_watch(i, PATIENCE, &outcomes[i]);
    for (size_t i = 0; i < COUNT; i++)
        calls[i] = rig_next_call(RPC_METHOD_WATCH);
    for (size_t i = COUNT; i-- > 0;)
        rig_echo(calls[i]);
    for (size_t i = 0; i < COUNT; i++) {
        RUN_UNTIL(outcomes[i].done);
        cr_assert_eq(outcomes[i].version, i);
        cr_assert_eq(outcomes[i].epoch, RIG_EPOCH);
    }
}

Test(calls, every_kind_of_error_reaches_the_caller)
{
    for (int kind = ERROR_NONE + 1; kind < ERROR_KIND_COUNT; kind++) {
        struct outcome outcome;
        rig_watch(1, PATIENCE, &outcome);
        rig_fail(rig_next_call(RPC_METHOD_WATCH), kind);
        RUN_UNTIL(outcome.done);
        cr_assert_eq((int)outcome.error.kind, kind);
        cr_assert_str_eq(outcome.error.text, "refused by the test");
    }
}

Test(calls, a_deadline_ends_its_own_call_and_a_late_answer_is_ignored)
{
    struct outcome patient, hasty;
    rig_watch(1, PATIENCE, &patient);
    struct rpc_call *first = rig_next_call(RPC_METHOD_WATCH);
    rig_watch(2, 200, &hasty);
    struct rpc_call *second = rig_next_call(RPC_METHOD_WATCH);
    cr_assert_leq(second->deadline, clock_monotonic() + 200);
    RUN_UNTIL(hasty.done);
    cr_assert_eq(hasty.error.kind, ERROR_TIMEOUT);

    rig_echo(second);
    rig_echo(first);
    RUN_UNTIL(patient.done);
    cr_assert_eq(patient.version, 1);
}

Test(calls, the_time_that_a_request_lay_unread_counts_against_its_deadline)
{
    struct outcome outcome;
    rig_round_trip();
    rig_watch(1, 100, &outcome);
    int64_t gives_up_by = clock_monotonic() + 100;
    uv_sleep(200);
    const struct rpc_call *call = rig_next_call(RPC_METHOD_WATCH);
    cr_assert_leq(call->deadline, gives_up_by);
}

Test(calls, the_time_that_a_call_waited_for_a_connection_counts_too)
{
    struct outcome outcome;
    rig_stop_listening();
    RUN_UNTIL(!rpc_client_is_connected(rig.client));
    rig_watch(1, PATIENCE, &outcome);
    int64_t gives_up_by = clock_monotonic() + PATIENCE;
    uv_sleep(100);
    rig_listen();
    const struct rpc_call *call = rig_next_call(RPC_METHOD_WATCH);
    cr_assert_leq(call->deadline, gives_up_by);
    cr_assert_gt(call->deadline, clock_monotonic());
}

Test(calls, a_cancelled_call_never_reports)
{
    struct outcome outcome;
    struct rpc_pending *pending = rig_watch(1, PATIENCE, &outcome);
    rig_echo(rig_next_call(RPC_METHOD_WATCH));
    rpc_client_cancel(pending);
    rig_round_trip();
    cr_assert_not(outcome.done);
}

Test(calls, wait_for_a_server_until_their_deadline)
{
    struct outcome hasty, patient;
    rig_stop_listening();
    RUN_UNTIL(!rpc_client_is_connected(rig.client));
    rig_watch(1, 50, &hasty);
    rig_watch(2, PATIENCE, &patient);
    RUN_UNTIL(hasty.done);
    cr_assert_eq(hasty.error.kind, ERROR_UNAVAILABLE);

    rig_listen();
    rig_echo(rig_next_call(RPC_METHOD_WATCH));
    RUN_UNTIL(patient.done);
    cr_assert_eq(patient.version, 2);
}

Test(calls, a_broken_connection_fails_them_at_once_and_they_are_not_repeated)
{
    struct outcome outcome;
    rig_watch(1, HOUR, &outcome);
    rig_next_call(RPC_METHOD_WATCH);
    rig_stop_listening();
    RUN_UNTIL(outcome.done);
    cr_assert_eq(outcome.error.kind, ERROR_UNAVAILABLE);
    rig_listen();
    rig_round_trip();
}

Test(calls, an_answer_given_just_before_closing_arrives)
{
    struct outcome outcome;
    rig_watch(5, PATIENCE, &outcome);
    rig_echo(rig_next_call(RPC_METHOD_WATCH));
    rig_stop_listening();
    RUN_UNTIL(outcome.done);
    cr_assert_eq(outcome.version, 5, "%s", outcome.error.text);
}

Test(calls, the_server_learns_of_a_disconnect_and_may_still_answer)
{
    struct outcome outcome;
    rig_watch(1, PATIENCE, &outcome);
    struct rpc_call *call = rig_next_call(RPC_METHOD_WATCH);
    rpc_client_close(rig.client);
    RUN_UNTIL(rig.last_disconnected == call->peer);
    rig_echo(call);
    rig_connect();
    rig_round_trip();
    cr_assert_not(outcome.done);
}

Test(calls, survive_cancels_and_deadlines_at_every_step)
{
    enum {
        COUNT = 20
    };
    rig_round_trip();
    for (int round = 0; round < 100; round++) {
        static struct outcome outcomes[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            struct rpc_pending *pending = rig_watch(i, i % 2 ? 1 : PATIENCE, &outcomes[i]);
            if (i % 2 == 0)
                rpc_client_cancel(pending);
        }
        if (round % 10 == 9)
            rig_stop_listening();
        for (size_t i = 1; i < COUNT; i += 2) {
            RUN_UNTIL(outcomes[i].done);
            cr_assert(outcomes[i].error.kind != ERROR_NONE && !outcomes[i - 1].done);
        }
        if (rig.server == NULL) {
            RUN_UNTIL(!rpc_client_is_connected(rig.client));
            rig_listen();
            rig_round_trip();
        }
    }
}

static void note_kind(void *context, const struct rpc_reply *reply)
{
    *(int *)context = reply->error ? (int)reply->error->kind : ERROR_NONE;
}

static void admit_bytes(size_t size, int *kind)
{
    struct rpc_admission admission = {.envelope = {arena_allocate(&rig.arena, size, 1), size}};
    struct rpc_admit_request request = {.admissions = {&admission, 1}};
    *kind = -1;
    rpc_client_call(rig.client, RPC_METHOD_ADMIT, &request, PATIENCE, note_kind, kind);
}

Test(calls, the_size_limit_is_a_clear_error_in_both_directions)
{
    static int kind;
    admit_bytes(RPC_LARGEST_MESSAGE, &kind);
    RUN_UNTIL(kind >= 0);
    cr_assert_eq(kind, ERROR_CAPACITY);

    admit_bytes(RPC_LARGEST_MESSAGE - 100, &kind);
    struct rpc_call *call = rig_next_call(RPC_METHOD_ADMIT);
    const struct rpc_admit_request *request = call->request;
    struct rpc_admit_response *response = call->response;
    for (int i = 0; i < 2; i++)
        ARRAY_ADD(call->arena, response->results)->reason = request->admissions.items[0].envelope;
    rpc_call_answer(call);
    RUN_UNTIL(kind >= 0);
    cr_assert_eq(kind, ERROR_CAPACITY);
}

Test(calls, both_ends_go_on_after_connections_break_in_the_middle_of_messages)
{
    static int kind;
    for (int round = 0; round < 60; round++) {
        rig_round_trip();
        admit_bytes(1 << 20, &kind);
        for (int turn = 0; turn < round % 6; turn++)
            uv_run(&rig.loop, UV_RUN_ONCE);
        if (round % 2 == 0) {
            rig.last_disconnected = 0;
            rpc_client_close(rig.client);
            RUN_UNTIL(rig.last_disconnected != 0);
            rig.calls = NULL;
            rig_connect();
        } else {
            rig_stop_listening();
            RUN_UNTIL(kind == ERROR_UNAVAILABLE);
            rig_listen();
        }
    }
}
