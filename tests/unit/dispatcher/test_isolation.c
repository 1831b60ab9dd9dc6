#include "base/clock.h"
#include "smpp-transport/isolation.h"

#include <criterion/criterion.h>

static struct isolation isolation;
static const struct isolation_request busy = {.others_wait = true, .patience = 1000};
static const int suspect, other;

Test(isolation, a_suspect_waits_for_the_connection_to_drain_and_then_has_it_alone)
{
    cr_assert_eq(isolation_ask(&isolation, busy, 3, 100), 1100);
    cr_assert_eq(isolation_open_at(&isolation), NEVER);
    cr_assert_eq(isolation_ask(&isolation, busy, 0, 150), 150);
    isolation_begin(&isolation, &suspect, 2150);
    cr_assert_eq(isolation_open_at(&isolation), 2150);
    cr_assert_eq(isolation_ask(&isolation, busy, 1, 160), NEVER);
    cr_assert_not(isolation_end(&isolation, &other, 170));
    cr_assert(isolation_end(&isolation, &suspect, 200));
    cr_assert_eq(isolation_open_at(&isolation), 0);
}

Test(isolation, ordinary_traffic_gets_as_much_time_as_the_suspects_if_it_wants_it)
{
    isolation_ask(&isolation, busy, 3, 100);
    isolation_begin(&isolation, &suspect, NEVER);
    isolation_end(&isolation, &suspect, 200);
    cr_assert_eq(isolation_ask(&isolation, busy, 0, 200), 300);
    cr_assert_eq(isolation_open_at(&isolation), 0);
    cr_assert_eq(isolation_ask(&isolation, (struct isolation_request){0}, 0, 200), 200);
}

Test(isolation, a_suspect_that_others_have_joined_was_not_alone)
{
    isolation_ask(&isolation, busy, 0, 100);
    isolation_begin(&isolation, &suspect, 2100);
    cr_assert_not(isolation_end(&isolation, &suspect, 2100));
}
