#include "base/clock.h"
#include "dispatcher/backlog.h"

#include <criterion/criterion.h>

enum {
    NOW = 1000,
    EXPIRY = 100000
};

static struct backlog backlog;

static void tear_down(void)
{
    backlog_free(&backlog);
}

TestSuite(backlog, .fini = tear_down);

static void add_attempted(uint8_t number, uint8_t priority, size_t parts, uint32_t attempts)
{
    char text[153 * 4];
    memset(text, 'a', sizeof(text));
    struct envelope envelope = {
        .id.bytes[0] = number, .priority = priority, .body = bytes_at(text, 153 * parts)};
    struct buffer encoded = {0};
    envelope_encode(&envelope, &encoded);
    struct rpc_work work = {.id = envelope.id,
                            .envelope = buffer_bytes(&encoded),
                            .lifetime = EXPIRY - NOW,
                            .attempts = attempts};
    backlog_add(&backlog, &work, NOW);
    buffer_free(&encoded);
}

static void add(uint8_t number, uint8_t priority, size_t parts)
{
    add_attempted(number, priority, parts, 0);
}

static struct part *next_at(int64_t now)
{
    const struct sms_part *content;
    backlog_advance(&backlog, now);
    return backlog_next(&backlog, true, now, &content);
}

static struct part *next(void)
{
    return next_at(NOW);
}

static int number_of(const struct part *part)
{
    return part->work->key.id.bytes[0];
}

static void accept_part(struct part *part)
{
    backlog_accepted(&backlog, part, BYTES("id"), NOW);
}

static void refuse(struct part *part, enum remedy remedy, int64_t delay)
{
    backlog_refused(&backlog, part, 0x45, (struct ruling){remedy, .delay = delay}, NOW);
}

Test(backlog, urgent_work_goes_first_but_never_between_the_parts_of_a_message)
{
    add(1, 0, 2);
    add(2, 0, 1);
    cr_assert_eq(number_of(next()), 1);
    add(3, 3, 1);
    cr_assert_eq(number_of(next()), 1);
    cr_assert_eq(number_of(next()), 3);
    cr_assert_eq(number_of(next()), 2);
    cr_assert_null(next());
}

Test(backlog, only_the_refused_part_is_sent_again)
{
    add(1, 2, 3);
    struct part *parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = next();
    accept_part(parts[2]);
    refuse(parts[1], REMEDY_RETRY, 500);
    accept_part(parts[0]);

    cr_assert_null(next());
    cr_assert_eq(backlog_advance(&backlog, NOW), NOW + 500);
    cr_assert_eq(next_at(NOW + 500), parts[1]);
    cr_assert_null(next_at(NOW + 500));
    accept_part(parts[1]);
    cr_assert_eq(backlog_take_ended(&backlog)->ending, RPC_ENDING_SUBMITTED);
    cr_assert_eq(backlog.unfinished, 0);
}

Test(backlog, ended_work_is_held_and_counted_until_it_is_forgotten)
{
    add(1, 2, 1);
    accept_part(next());
    struct work *work = backlog_take_ended(&backlog);
    add(1, 2, 1);
    cr_assert_null(next());
    cr_assert_eq(backlog.uncommitted, 1);
    backlog_forget(&backlog, work->key);
    cr_assert_eq(backlog.uncommitted, 0);
    cr_assert_null(backlog.held);
}

Test(backlog, a_rejection_stops_the_other_parts_and_awaits_those_in_flight)
{
    add(1, 2, 3);
    struct part *first = next();
    struct part *second = next();
    refuse(first, REMEDY_FAIL, 0);
    cr_assert_null(next());
    cr_assert_null(backlog.ended);
    accept_part(second);
    cr_assert_eq(backlog.ended->ending, RPC_ENDING_REJECTED);
    cr_assert_eq(backlog.ended->status, 0x45);
    cr_assert_eq(backlog.unfinished, 0);
}

Test(backlog, throttled_messages_keep_their_order)
{
    for (uint8_t number = 1; number <= 3; number++)
        add(number, 2, 1);
    struct part *first = next();
    struct part *second = next();
    refuse(first, REMEDY_RETRY, 0);
    refuse(second, REMEDY_RETRY, 0);
    for (int number = 1; number <= 3; number++)
        cr_assert_eq(number_of(next()), number);
}

Test(backlog, a_message_is_rerouted_whole_or_not_at_all)
{
    add(1, 2, 2);
    add(2, 2, 2);
    struct part *parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = next();
    refuse(parts[0], REMEDY_REROUTE, 10);
    refuse(parts[1], REMEDY_REROUTE, 10);
    refuse(parts[2], REMEDY_REROUTE, 10);
    accept_part(parts[3]);

    cr_assert_eq(backlog.returning, parts[0]->work);
    cr_assert_null(backlog.returning->next);
    cr_assert(work_returned(backlog.returning, NOW).reroute);
    cr_assert_eq(next_at(NOW + 10), parts[2]);
}

Test(backlog, the_cap_on_resends_survives_a_trip_through_the_store)
{
    add(1, 2, 1);
    backlog_unanswered(&backlog, next(), 1, NOW);
    backlog_return_fresh(&backlog);
    struct rpc_returned returned = work_returned(backlog.returning, NOW);
    cr_assert_gt(returned.delay, 0);
    backlog_forget(&backlog, backlog.returning->key);

    add_attempted(1, 2, 1, returned.attempts);
    backlog_unanswered(&backlog, next(), 1, NOW);
    cr_assert_eq(backlog.ended->ending, RPC_ENDING_FAILED);
}

Test(backlog, nothing_is_sent_after_its_validity)
{
    add(1, 2, 2);
    add(2, 2, 1);
    accept_part(next());
    cr_assert_eq(backlog_advance(&backlog, NOW), EXPIRY);
    cr_assert_null(next_at(EXPIRY));
    cr_assert_eq(backlog_take_ended(&backlog)->ending, RPC_ENDING_EXPIRED);
    cr_assert_eq(backlog_take_ended(&backlog)->ending, RPC_ENDING_EXPIRED);
}

Test(backlog, a_damaged_envelope_fails_alone)
{
    struct rpc_work work = {.envelope = BYTES("junk"), .lifetime = EXPIRY - NOW};
    backlog_add(&backlog, &work, NOW);
    add(1, 2, 1);
    cr_assert_eq(backlog.ended->ending, RPC_ENDING_FAILED);
    cr_assert_eq(number_of(next()), 1);
}
