#include "base/clock.h"
#include "ingress/admission/login_state.h"

#include <criterion/criterion.h>

enum {
    LONG_TEXT = 39000,
    ANY_NUMBER = 100000,
};

static const int64_t start = HOUR;
static struct turns turns;
static struct login_state logins[3];
static size_t taken[COUNT_OF(logins)]; /* messages of each */

static void count_slice(void *context, struct slice slice)
{
    (void)context;
    taken[slice.ticket->login - logins] += slice.count;
}

static void release(void)
{
    turns_expire(&turns, NEVER, count_slice, NULL);
    cr_assert(turns.round == NULL && turns.messages == 0 && turns.weight == 0);
}

TestSuite(turns, .fini = release);

static void add(size_t login, size_t recipients, size_t text_size, int64_t now)
{
    static const uint8_t text[LONG_TEXT];
    static struct envelope envelopes[1000];
    for (size_t i = 0; i < recipients; i++)
        envelopes[i].body = bytes_at(text, text_size);
    struct submission submission = {.credential = &(struct credential){0},
                                    .envelopes = envelopes,
                                    .count = recipients,
                                    .is_fan_out = true};
    turns_add(&turns, logins[login].queues, ticket_create(&submission, &logins[login], now * 1000));
}

static int64_t take(size_t most_messages)
{
    return turns_take(&turns, most_messages, count_slice, NULL);
}

Test(turns, a_login_with_a_backlog_gets_no_more_turns_than_another)
{
    for (int i = 0; i < 1000; i++)
        add(0, 1, 10, start);
    for (int i = 0; i < 5; i++)
        add(1, 1, 10, start);
    take(10);
    cr_assert(taken[0] == 5 && taken[1] == 5);
}

Test(turns, a_large_request_goes_in_slices_between_those_of_others)
{
    add(0, 1000, LONG_TEXT, start);
    add(1, 100, 10, start);
    take(ANY_NUMBER);
    cr_assert_leq(taken[0] * LONG_TEXT, SLICE_BYTES + LONG_TEXT);
    take(ANY_NUMBER);
    cr_assert_eq(taken[1], 100);
    while (turns.round != NULL)
        take(ANY_NUMBER);
    cr_assert_eq(taken[0], 1000);
}

Test(turns, an_old_backlog_does_not_shorten_the_time_of_a_newcomer)
{
    for (int i = 0; i < 1000; i++)
        add(0, 1, 10, start);
    add(1, 1, 10, start + 4000);
    cr_assert_eq(take(10), start + TICKET_LIFE);
    cr_assert_eq(taken[1], 0);
    cr_assert_eq(take(10), start + 4000 + TICKET_LIFE);
    cr_assert(taken[0] == 10 && taken[1] == 1);
}

Test(turns, a_request_that_has_begun_lasts_while_the_store_answers)
{
    add(0, 1000, LONG_TEXT, start);
    add(0, 500, LONG_TEXT, start);
    take(ANY_NUMBER);
    taken[0] = 0;
    turns.answered_at = start + MINUTE;
    turns_expire(&turns, start + MINUTE, count_slice, NULL);
    cr_assert_eq(taken[0], 500);
    turns_expire(&turns, start + MINUTE + TICKET_LIFE, count_slice, NULL);
    cr_assert_null(turns.round);
}

Test(turns, the_logins_that_fill_the_room_are_the_ones_refused)
{
    for (size_t greedy = 0; greedy < 2; greedy++) {
        while (turns_have_room(&turns, logins[greedy].queues)) {
            add(greedy, 1000, LONG_TEXT, start);
            cr_assert_leq(turns.messages, 5000);
        }
    }
    for (int i = 0; i < 100; i++) {
        cr_assert(turns_have_room(&turns, logins[2].queues));
        add(2, 10, 160, start);
    }
}
