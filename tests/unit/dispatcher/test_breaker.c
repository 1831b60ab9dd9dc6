#include "base/clock.h"
#include "health/breaker.h"

#include <criterion/criterion.h>

static struct breaker breaker;
static uint64_t serial;
static int64_t now = HOUR;

/* Waits for as long as the breaker asks. */
static uint64_t send_part(void)
{
    int64_t ready_at = breaker_ready_at(&breaker);
    now = ready_at > now ? ready_at : now;
    breaker_sent(&breaker, now);
    return ++serial;
}

static void refuse(uint64_t part)
{
    breaker_landed(&breaker, part);
    breaker_strike(&breaker, (struct strike){part, serial + 1, true, true, true}, now);
}

static void accept_part(uint64_t part)
{
    breaker_landed(&breaker, part);
    breaker_accepted(&breaker, part, now);
}

static int refusals_until_open(void)
{
    int count = 0;
    for (; !breaker_is_open(&breaker); count++)
        refuse(send_part());
    return count;
}

Test(breaker, refusals_with_acceptances_among_them_hold_nothing_back)
{
    for (int i = 0; i < 1000; i++)
        (i % 4 == 0 ? accept_part : refuse)(send_part());
    cr_assert_eq(now, HOUR);
}

Test(breaker, one_part_probes_and_each_acceptance_lets_one_more_go)
{
    cr_assert_eq(refusals_until_open(), 4);
    cr_assert_gt(breaker_ready_at(&breaker), now);
    uint64_t probe = send_part();
    cr_assert_gt(breaker_ready_at(&breaker), now);
    accept_part(probe);

    int64_t resumed = now;
    send_part();
    send_part();
    cr_assert_eq(now, resumed);
    cr_assert_gt(breaker_ready_at(&breaker), now);
}

Test(breaker, a_probe_that_is_never_answered_is_followed_by_another)
{
    refusals_until_open();
    send_part();
    cr_assert_eq(breaker_ready_at(&breaker), now + 2 * SECOND);
}

Test(breaker, answers_to_parts_from_before_a_stop_change_nothing)
{
    uint64_t early[] = {send_part(), send_part()};
    refusals_until_open();
    int64_t resumed = breaker_ready_at(&breaker);
    refuse(early[0]);
    accept_part(early[1]);
    cr_assert_eq(breaker.state, BREAKER_FIRST_PROBE);
    cr_assert_eq(breaker_ready_at(&breaker), resumed);
}

Test(breaker, a_long_outage_gets_two_probes_a_second)
{
    refusals_until_open();
    while (now < HOUR + MINUTE)
        refuse(send_part());
    cr_assert(breaker_is_down(&breaker));
    cr_assert(serial > 120 && serial < 160, "%d", (int)serial);
}

Test(breaker, a_false_alarm_makes_it_patient_for_a_while)
{
    refusals_until_open();
    refuse(send_part());
    accept_part(send_part());
    cr_assert_eq(refusals_until_open(), 256);

    accept_part(send_part());
    now += MINUTE;
    cr_assert_eq(refusals_until_open(), 4);
}

Test(breaker, proven_throttling_is_obeyed_at_the_first_refusal)
{
    breaker_confirm_throttling(&breaker, now);
    cr_assert_eq(refusals_until_open(), 1);
}
