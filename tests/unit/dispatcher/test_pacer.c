#include "base/clock.h"
#include "provider/pacer.h"

#include <criterion/criterion.h>

enum {
    START = 1000000
};

/* Sends whatever is allowed, looking every `step` milliseconds. */
static int sent_during(struct pacer *pacer, int64_t from, int64_t duration, int64_t step)
{
    int sent = 0;
    for (int64_t now = from; now < from + duration; now += step)
        for (; pacer_ready_at(pacer) <= now; sent++)
            pacer_sent(pacer, now);
    return sent;
}

Test(pacer, without_a_rate_nothing_waits)
{
    struct pacer pacer = {0};
    for (int i = 0; i < 1000; i++) {
        cr_assert_leq(pacer_ready_at(&pacer), START);
        pacer_sent(&pacer, START);
    }
}

Test(pacer, keeps_its_rate_although_timers_fire_late)
{
    const int rates[] = {1, 10, 333, 20000};
    for (size_t i = 0; i < sizeof(rates) / sizeof(*rates); i++) {
        struct pacer pacer = {0};
        pacer_set_rate(&pacer, rates[i]);
        int sent = sent_during(&pacer, START, 10 * SECOND, 3);
        cr_assert_leq(sent, 10 * rates[i]);
        cr_assert_geq(sent, 9.99 * rates[i]);
    }
}

Test(pacer, idle_time_earns_no_burst)
{
    struct pacer pacer = {0};
    pacer_set_rate(&pacer, 100);
    pacer_sent(&pacer, START);
    cr_assert_eq(sent_during(&pacer, START + HOUR, 10, 1), 1);
}

Test(pacer, a_new_rate_applies_to_the_very_next_pdu)
{
    struct pacer pacer = {0};
    pacer_set_rate(&pacer, 0.01);
    pacer_sent(&pacer, START);
    pacer_set_rate(&pacer, 10);
    cr_assert_eq(pacer_ready_at(&pacer), START + 100);
}
