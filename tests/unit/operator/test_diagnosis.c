/* The states that are slow to bring about in a running gateway. */
#include "base/clock.h"
#include "operator/diagnosis.h"

#include <criterion/criterion.h>

#define NOW (1000 * DAY)

static const struct rpc_provider bound = {.binds = 1, .holder = {(const uint8_t *)"d", 1}};

/* Provider "a" has a queue of that age, unless it is 0. `expected` is "state:kind,kind,". */
static void expect(struct rpc_provider provider, uint32_t transceivers, int64_t age,
                   const char *expected)
{
    provider.name = BYTES("a");
    struct instance instance = {.name = "a",
                                .type = INSTANCE_SMPP_CLIENT,
                                .enabled = true,
                                .provider.transceivers = transceivers};
    struct rpc_queue queues[] = {
        {.destination = BYTES("a"), .depth = 1, .oldest_at = NOW - age},
        {.destination = BYTES("a"), .pool = BYTES("p"), .depth = 2, .oldest_at = NOW},
    };
    struct rpc_describe_response description = {
        .routers = 1, .providers = {&provider, 1}, .queues = {queues, age > 0 ? 2 : 0}};
    struct arena arena = {0};
    struct diagnosis diagnosis =
        diagnose(NULL, &description, (struct instance_list){&instance, 1}, NOW, &arena);

    cr_assert_eq(diagnosis.providers.count, 1);
    cr_expect_eq(diagnosis.providers.items->depth, age > 0 ? 3 : 0);
    const char *found =
        arena_format(&arena, "%s:", provider_state_name(diagnosis.providers.items->state));
    EACH(finding, diagnosis.findings)
        found = arena_format(&arena, "%s%s,", found, finding->kind);
    cr_expect_str_eq(found, expected);
    arena_free(&arena);
}

Test(diagnosis, a_bound_provider_is_slow_once_a_message_has_waited_a_minute)
{
    expect(bound, 1, MINUTE - 1, "bound:");
    expect(bound, 1, MINUTE, "bound:slow,");
}

Test(diagnosis, a_pause_explains_a_wait_but_does_not_hide_a_lost_bind)
{
    struct rpc_provider provider = bound;
    provider.paused = true;
    expect(provider, 1, HOUR, "paused:paused,");
    provider.binds = 0;
    expect(provider, 1, HOUR, "paused:paused,unbound,");
}

Test(diagnosis, a_provider_that_only_receives_is_a_problem_only_if_it_has_work)
{
    struct rpc_provider provider = {.holder = BYTES("d")};
    expect(provider, 0, 0, "receives-only:");
    expect(provider, 0, 1, "receives-only:receives-only,");
}

/* The kinds that are found, each followed by a comma. Only provider "a" has a webhook. */
static void expect_of_applications(struct rpc_describe_response description, const char *expected)
{
    struct instance instance = {
        .name = "a", .type = INSTANCE_SMPP_CLIENT, .provider.forward_url = "http://127.0.0.1/"};
    struct arena arena = {0};
    struct diagnosis diagnosis = {0};
    diagnose_applications(&diagnosis, &description, (struct instance_list){&instance, 1}, &arena);
    const char *found = "";
    EACH(finding, diagnosis.findings)
        found = arena_format(&arena, "%s%s,", found, finding->kind);
    cr_expect_str_eq(found, expected);
    arena_free(&arena);
}

Test(diagnosis, inbound_messages_are_a_problem_once_they_fall_behind_or_have_no_place)
{
    struct rpc_outbox_backlog backlog = {.name = BYTES("a"), .depth = 3, .waited = 9 * SECOND};
    struct rpc_describe_response description = {.inbound = {&backlog, 1}};
    expect_of_applications(description, "");
    backlog.waited = 10 * SECOND;
    expect_of_applications(description, "inbound-waiting,");
    backlog = (struct rpc_outbox_backlog){.name = BYTES("removed"), .depth = 1};
    expect_of_applications(description, "no-webhook,");
    backlog.depth = 0;
    expect_of_applications(description, "");
}

Test(diagnosis, a_login_whose_receipts_are_stalled_is_a_problem)
{
    struct rpc_outbox_backlog backlog = {.name = BYTES("shop"), .depth = 3, .waited = MINUTE};
    expect_of_applications((struct rpc_describe_response){.stalled = {&backlog, 1}},
                           "receipts-waiting,");
}

Test(diagnosis, a_lease_from_before_a_restart_is_no_dispatcher)
{
    expect((struct rpc_provider){.holder = BYTES("d"), .awaited = true}, 1, 0,
           "no-dispatcher:no-dispatcher,");
}
