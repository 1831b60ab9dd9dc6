#include "base/clock.h"
#include "rpc/peer_clock.h"

#include <criterion/criterion.h>

/* The client's clock when the server greeted. The two have nothing in common. */
static const int64_t start = 400 * DAY;

static void assert_just_behind(struct peer_clock clock, int64_t instant, int64_t truth)
{
    cr_assert_leq(peer_clock_at(clock, instant), truth);
    cr_assert_geq(peer_clock_at(clock, instant), truth - 50);
}

Test(peer_clock, a_prompt_response_makes_up_for_a_greeting_that_was_read_late)
{
    struct peer_clock clock = peer_clock_start(start + 3000);
    cr_assert_leq(peer_clock_at(clock, start + 4000), 4000);
    peer_clock_hear(&clock, 3001, start + 3000, start + 3002);
    assert_just_behind(clock, start + 4000, 4000);
}

Test(peer_clock, a_response_that_was_read_late_shortens_no_deadline)
{
    struct peer_clock clock = peer_clock_start(start);
    peer_clock_hear(&clock, 101, start + 100, start + 7000);
    assert_just_behind(clock, start + 11000, 11000);
}

Test(peer_clock, it_stays_behind_a_server_whose_clock_runs_slow)
{
    struct peer_clock clock = peer_clock_start(start);
    cr_assert_leq(peer_clock_at(clock, start + HOUR), HOUR - HOUR / 1000);
}

Test(peer_clock, it_follows_a_server_whose_machine_was_suspended)
{
    struct peer_clock clock = peer_clock_start(start);
    peer_clock_hear(&clock, 1000, start + MINUTE, start + MINUTE + 1);
    assert_just_behind(clock, start + MINUTE + 4000, 5000);
}
