/* The schedule together with the decisions that move work through it. */
#include "base/clock.h"
#include "provider/retry.h"
#include "provider/schedule.h"
#include "provider/stored_work.h"
#include "smpp-transport/policy.h"

#include <criterion/criterion.h>

static struct schedule schedule;
static struct provider_settings settings = {
    .retry_first = SECOND, .retry_longest = MINUTE, .most_resends = 3};
static struct retry retry = {&settings, &schedule.triage, {1}};
static struct arena arena;
static const struct sms_part *content; /* of the part that was sent last */
static int64_t now = HOUR;

static void tear_down(void)
{
    schedule_free(&schedule);
    arena_free(&arena);
}

TestSuite(schedule, .fini = tear_down);

static struct envelope message(uint16_t number, size_t parts)
{
    static char text[153 * 4];
    memset(text, 'a', sizeof(text));
    return (struct envelope){
        .id.bytes = {(uint8_t)(number >> 8), (uint8_t)number},
        .to.text = bytes_of(arena_format(&arena, "4477%08u", number)),
        .body = bytes_at(text, 153 * parts),
    };
}

static void add_envelope(struct envelope envelope)
{
    struct buffer encoded = {0};
    envelope_encode(&envelope, &encoded);
    struct rpc_work work = {.id = envelope.id, .envelope = buffer_bytes(&encoded), .lifetime = DAY};
    schedule_add(&schedule, &work, now);
    buffer_free(&encoded);
}

static void add(uint16_t number, size_t parts)
{
    add_envelope(message(number, parts));
}

static struct part *send_part(struct work *work)
{
    return work ? schedule_send(&schedule, work, now, &content) : NULL;
}

/* Like the submitter, but whether or not the provider's breaker would wait. */
static struct part *next(void)
{
    schedule_advance(&schedule, now);
    return send_part(schedule_next(&schedule, true, now));
}

static struct part *next_suspect(void)
{
    return send_part(schedule_next_suspect(&schedule, true, now));
}

static int number_of(const struct part *part)
{
    return part->work->key.id.bytes[0] << 8 | part->work->key.id.bytes[1];
}

static void accept_part(struct part *part)
{
    part_set_provider_id(part, BYTES("id"));
    retry_accepted(&retry, part, now);
    schedule_land(&schedule, part, true, now);
}

static void refuse(struct part *part, uint32_t status)
{
    retry_refused(&retry, part, policy_read(&settings, status), now);
    schedule_land(&schedule, part, false, now);
}

static void lose(struct part *part, enum loss loss)
{
    retry_lost(&retry, part, loss, now);
    schedule_land(&schedule, part, false, now);
}

/* Gives the first returning work to the store, waits for its delay and claims it again. */
static struct rpc_returned go_through_store(void)
{
    const struct work *work = schedule_release(&schedule);
    cr_assert_not_null(work);
    struct rpc_returned returned = stored_work_return(work, &arena, now);
    now += returned.delay;
    struct rpc_work claimed = {
        .id = returned.id,
        .envelope = work->encoded,
        .lifetime = DAY,
        .attempts = returned.attempts,
        .begun = returned.begun,
        .in_doubt = returned.in_doubt,
    };
    schedule_add(&schedule, &claimed, now);
    return returned;
}

static void accept_another(uint16_t number)
{
    add(number, 1);
    accept_part(next());
    schedule_forget(&schedule, schedule_take_ended(&schedule)->key);
}

Test(schedule, urgent_work_goes_first_but_never_between_the_parts_of_a_message)
{
    add(1, 2);
    add(2, 1);
    cr_assert_eq(number_of(next()), 1);
    struct envelope urgent = message(3, 1);
    urgent.priority = 3;
    add_envelope(urgent);
    cr_assert_eq(number_of(next()), 1);
    cr_assert_eq(number_of(next()), 3);
    cr_assert_eq(number_of(next()), 2);
    cr_assert_null(next());
}

static void refuse_the_second_of_three(void)
{
    add(1, 3);
    struct part *parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = next();
    accept_part(parts[2]);
    refuse(parts[1], SMPP_RX_T_APPN);
    accept_part(parts[0]);
    cr_assert_null(next());
}

Test(schedule, accepted_parts_wait_in_the_store_and_only_the_refused_one_is_sent_again)
{
    schedule.split.reference = 7;
    refuse_the_second_of_three();
    schedule.split = (struct split_options){.method = SPLIT_SAR, .reference = 99};
    struct rpc_returned returned = go_through_store();
    cr_assert(returned.begun.parts.count == 2 && !returned.in_doubt && returned.attempts == 1);
    cr_assert_eq(schedule.uncommitted, 0);

    accept_part(next());
    cr_assert(bytes_equal(bytes_head(content->short_message, 6), BYTES("\5\0\3\7\3\2")));
    const struct work *work = schedule_take_ended(&schedule);
    cr_assert(work->ending == RPC_ENDING_SUBMITTED && work->accepted == 3);
    cr_assert_eq(work->parts[0].provider_id_size, 2);
    cr_assert_eq(schedule.uncommitted, 1);
}

Test(schedule, parts_that_would_not_match_those_accepted_are_all_sent_under_a_new_reference)
{
    refuse_the_second_of_three();
    schedule.returning.first->digest++;
    go_through_store();
    next();
    cr_assert(bytes_equal(bytes_head(content->short_message, 6), BYTES("\5\0\3\1\3\1")));
}

Test(schedule, accepted_parts_are_kept_until_the_store_has_answered_their_release)
{
    refuse_the_second_of_three();
    add(2, 1);
    schedule_release(&schedule);
    schedule_drop_claims(&schedule);
    cr_assert(HASH_COUNT(schedule.held) == 1 && schedule.uncommitted == 2);
    schedule_release(&schedule);
    schedule_released(&schedule);
    cr_assert(schedule.held == NULL && schedule.uncommitted == 0);
}

Test(schedule, ended_work_is_held_and_counted_until_it_is_forgotten)
{
    add(1, 1);
    accept_part(next());
    struct work *work = schedule_take_ended(&schedule);
    add(1, 1);
    cr_assert_null(next());
    cr_assert_eq(schedule.uncommitted, 1);
    schedule_forget(&schedule, work->key);
    cr_assert_eq(schedule.uncommitted, 0);
    cr_assert_null(schedule.held);
}

Test(schedule, a_rejection_stops_the_other_parts_and_awaits_those_in_flight)
{
    add(1, 3);
    struct part *parts[] = {next(), NULL};
    parts[1] = next();
    refuse(parts[0], SMPP_RSUBMITFAIL);
    cr_assert_null(next());
    cr_assert_null(schedule.ended.first);
    accept_part(parts[1]);
    cr_assert_eq(schedule.ended.first->ending, RPC_ENDING_REJECTED);
    cr_assert_eq(schedule.ended.first->status, SMPP_RSUBMITFAIL);
    cr_assert_not(schedule_has_begun(&schedule));
}

Test(schedule, throttled_messages_keep_their_order)
{
    struct part *parts[8];
    for (uint16_t number = 0; number < 10; number++)
        add(number, 1);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = next();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        refuse(parts[i], SMPP_RTHROTTLED);
    cr_assert(breaker_is_open(&schedule.triage.provider.breaker));
    now = breaker_ready_at(&schedule.triage.provider.breaker);
    for (int number = 0; number < 10; number++)
        cr_assert_eq(number_of(next()), number);
}

Test(schedule, a_message_is_rerouted_whole_or_not_at_all)
{
    settings.default_action = STATUS_ACTION_RETRY_ROUTER;
    add(1, 2);
    add(2, 2);
    struct part *parts[4];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = next();
    for (size_t i = 0; i < 3; i++)
        refuse(parts[i], SMPP_RSUBMITFAIL);
    accept_part(parts[3]);
    cr_assert(go_through_store().reroute);
    cr_assert_not(go_through_store().reroute);
}

Test(schedule, delays_grow_to_a_limit_and_the_last_try_goes_back_to_the_router)
{
    settings.most_attempts = 9;
    add(1, 1);
    for (int try = 1; try <= 9; try++) {
        refuse(next(), SMPP_RSYSERR);
        struct rpc_returned returned = go_through_store();
        int64_t longest = MIN(SECOND << (try - 1), MINUTE);
        cr_assert(returned.delay <= longest && returned.delay >= longest * 3 / 4);
        cr_assert_eq(returned.reroute, try == 9);
    }
}

Test(schedule, fail_actions_replace_the_back_off)
{
    settings.retry_sleep = 70;
    settings.retry_delay = 5000;
    settings.reroute_sleep = 9;
    const struct {
        enum retry_action action;
        int64_t delay;
    } cases[] = {{RETRY_ACTION_REQUEUE, 70}, {RETRY_ACTION_DELAY, 5000}, {RETRY_ACTION_REROUTE, 9}};
    add(1, 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settings.retry_action = cases[i].action;
        refuse(next(), SMPP_RSYSERR);
        cr_assert_eq(go_through_store().delay, cases[i].delay);
    }
}

Test(schedule, a_fail_action_reroutes_only_what_counts_as_a_try)
{
    settings.retry_action = RETRY_ACTION_REROUTE;
    for (uint16_t number = 0; number < 3; number++)
        add(number, 1);
    refuse(next(), SMPP_RTHROTTLED);
    cr_assert_null(schedule.returning.first);
    refuse(next(), SMPP_RINVDSTADR);
    cr_assert_eq(schedule.ended.first->ending, RPC_ENDING_REJECTED);
    refuse(next(), SMPP_RSYSERR);
    cr_assert(go_through_store().reroute);
}

Test(schedule, a_transport_that_takes_whole_messages_gets_a_long_one_once)
{
    schedule.whole = true;
    add(1, 3);
    accept_part(next());
    cr_assert_null(content);
    cr_assert_null(next());
    const struct work *work = schedule_take_ended(&schedule);
    cr_assert(work->ending == RPC_ENDING_SUBMITTED && work->part_count == 1);
}

Test(schedule, a_message_that_is_always_throttled_waits_ever_longer_and_uses_no_try)
{
    settings.most_attempts = 1;
    add(1, 1);
    refuse(next(), SMPP_RTHROTTLED);
    cr_assert_null(next());
    now = schedule.parked_until;
    struct rpc_returned returned = {0};
    for (int i = 0; i < 20; i++) {
        refuse(next(), SMPP_RTHROTTLED);
        returned = go_through_store();
        cr_assert_not(returned.reroute || breaker_is_open(&schedule.triage.provider.breaker));
    }
    cr_assert_geq(returned.delay, 45 * SECOND);
}

Test(schedule, only_a_bounded_number_of_a_held_recipients_messages_wait_here)
{
    for (uint16_t number = 0; number < 2000; number++) {
        struct envelope envelope = message(number, 1);
        envelope.to.text = BYTES("666");
        add_envelope(envelope);
    }
    add(2000, 1);
    for (int i = 0; i < 4; i++)
        refuse(next(), SMPP_RTHROTTLED);
    cr_assert_eq(number_of(next()), 2000);
    cr_assert_not(breaker_is_open(&schedule.triage.provider.breaker));
    cr_assert_eq(schedule.returning.count, 2000 - 256);
    const struct work *first = schedule.returning.first, *last = first->prev;
    cr_assert(first->due_at >= now + SECOND && last->due_at > first->due_at + 100);
}

Test(schedule, a_suspect_that_closes_connections_while_others_succeed_fails)
{
    add(1, 1);
    lose(next(), LOSS_CLOSED);
    for (uint16_t resend = 0; resend < 3; resend++) {
        cr_assert(go_through_store().in_doubt);
        cr_assert_null(next());
        accept_another(100 + resend);
        lose(next_suspect(), LOSS_CLOSED_ALONE);
    }
    cr_assert_eq(schedule.ended.first->ending, RPC_ENDING_FAILED);
}

Test(schedule, with_nothing_to_compare_it_with_a_suspect_is_not_said_to_have_failed)
{
    add(1, 1);
    lose(next(), LOSS_CLOSED_ALONE);
    for (int resend = 0; resend < 3; resend++) {
        go_through_store();
        lose(next_suspect(), LOSS_CLOSED_ALONE);
    }
    cr_assert_eq(schedule.ended.first->ending, RPC_ENDING_UNANSWERED);
}

Test(schedule, even_losses_that_are_not_its_fault_have_an_end)
{
    add(1, 1);
    lose(next(), LOSS_CLOSED);
    int sent = 1;
    for (; schedule.ended.first == NULL; sent++) {
        go_through_store();
        lose(next_suspect(), LOSS_CLOSED);
    }
    cr_assert_eq(sent, 12);
    cr_assert_eq(schedule.ended.first->ending, RPC_ENDING_UNANSWERED);
}

Test(schedule, without_resends_not_even_a_bystander_is_repeated)
{
    settings.most_resends = 0;
    add(1, 1);
    lose(next(), LOSS_CLOSED);
    cr_assert_eq(schedule.ended.first->ending, RPC_ENDING_UNANSWERED);
}

Test(schedule, nothing_is_sent_after_its_validity)
{
    add(1, 2);
    add(2, 1);
    accept_part(next());
    now += DAY;
    cr_assert_null(next());
    cr_assert_eq(schedule_take_ended(&schedule)->ending, RPC_ENDING_EXPIRED);
    cr_assert_eq(schedule_take_ended(&schedule)->ending, RPC_ENDING_EXPIRED);
}

Test(schedule, only_an_expiry_that_was_named_as_a_time_follows_the_wall_clock)
{
    for (uint16_t relative = 0; relative <= 1; relative++) {
        struct envelope envelope = message(relative, 1);
        envelope.expires_at = clock_now() - HOUR;
        envelope.expiry_is_relative = relative;
        add_envelope(envelope);
    }
    cr_assert_eq(number_of(next()), 1);
    cr_assert_eq(schedule.ended.first->ending, RPC_ENDING_EXPIRED);
}

Test(schedule, a_damaged_envelope_fails_alone)
{
    struct rpc_work work = {.envelope = BYTES("junk"), .lifetime = DAY};
    schedule_add(&schedule, &work, now);
    add(1, 1);
    cr_assert_eq(schedule.ended.first->ending, RPC_ENDING_FAILED);
    cr_assert_eq(number_of(next()), 1);
}
