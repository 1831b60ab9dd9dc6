/* Whatever may have reached a provider can never be cancelled, whatever happens to it later. */
#include "bench.h"

static void start(void)
{
    bench_start("mmm");
}

TestSuite(cancel, .init = start, .fini = bench_finish);

/* Admits one message and lets the dispatcher of "a" claim it. */
static uint64_t claim_new(struct message_id *id)
{
    *id = admit_one();
    route_all("a");
    uint64_t session = lease("a", NULL, 0);
    cr_assert_eq(claim(session, 1).work.count, 1);
    return session;
}

static void evacuate(struct message_id id, const char *destination)
{
    select_all();
    struct rpc_select_request select = {
        .session = bench.router,
        .limit = 10,
        .evacuate = {&(struct rpc_queue){.destination = BYTES("a")}, 1},
    };
    cr_assert_eq(select_with(select).messages.count, 1);

    struct rpc_record_destinations_request request = record_request(id, destination);
    request.routes.items[0].transfer = true;
    request.routes.items[0].destination = BYTES("a");
    struct rpc_record_destinations_response *response =
        bench_call(RPC_METHOD_RECORD_DESTINATIONS, &request);
    cr_assert_eq(response->results.items[0].result, RPC_RESULT_OK);
}

Test(cancel, is_refused_after_an_attempt_even_if_the_work_then_fails_over)
{
    struct message_id id;
    struct rpc_release_request release = {.session = claim_new(&id)};
    *ARRAY_ADD(&bench.arena, release.work) =
        (struct rpc_returned){.id = id, .delay = 1, .attempts = 1};
    bench_call(RPC_METHOD_RELEASE, &release);
    evacuate(id, "b");
    cr_assert_eq(cancel(id), RPC_RESULT_CONFLICT);
}

Test(cancel, is_refused_after_a_dispatcher_vanished_even_if_the_work_finds_no_other_route)
{
    struct message_id id;
    claim_new(&id);
    bench_disconnect(1);
    evacuate(id, NULL);
    cr_assert_eq(cancel(id), RPC_RESULT_CONFLICT);
}

Test(cancel, is_refused_if_a_dispatcher_detached_without_releasing_the_work)
{
    struct message_id id;
    bench_call(RPC_METHOD_DETACH, &(struct rpc_detach_request){.session = claim_new(&id)});
    cr_assert_eq(cancel(id), RPC_RESULT_CONFLICT);
}

Test(cancel, is_refused_once_a_destination_has_ended_even_after_retention)
{
    bench.settings.dlr.retention = SECOND;
    struct message_id id = admit_one();
    route_all("copy,a");
    submitted(id, "a", NO_RECEIPT);
    bench_wait(3 * SECOND);
    cr_assert_eq(cancel(id), RPC_RESULT_CONFLICT);
}

Test(cancel, is_granted_for_work_that_was_released_untried_and_then_failed_over)
{
    struct message_id id;
    struct rpc_release_request release = {.session = claim_new(&id)};
    *ARRAY_ADD(&bench.arena, release.work) = (struct rpc_returned){.id = id};
    bench_call(RPC_METHOD_RELEASE, &release);
    evacuate(id, "b");
    cr_assert_eq(cancel(id), RPC_RESULT_OK);
}
