#include "base/clock.h"
#include "ingress/admission/login_state.h"

#include <criterion/criterion.h>

static struct login_states logins;
static struct refusal refusal;

static void release(void)
{
    login_states_free(&logins);
}

TestSuite(login_state, .fini = release);

static struct login_state *login_named(enum credential_type type, const char *name)
{
    return login_states_obtain(&logins,
                               &(struct credential){.type = type, .login = bytes_of(name)});
}

/* At 10 a second. */
static bool take(enum credential_type type, size_t count, int64_t milliseconds)
{
    return login_state_take_rate(login_named(type, "a"), 10, count, milliseconds * 1000, &refusal);
}

Test(login_state, a_login_has_a_burst_of_one_second_and_then_its_rate)
{
    cr_assert(take(CREDENTIAL_HTTP, 10, 0));
    cr_assert_not(take(CREDENTIAL_HTTP, 1, 99));
    cr_assert(take(CREDENTIAL_SMPP, 1, 99));
    cr_assert(take(CREDENTIAL_HTTP, 1, 101));
}

Test(login_state, a_request_above_the_burst_is_paid_for_afterwards)
{
    cr_assert(take(CREDENTIAL_HTTP, 30, 0));
    cr_assert_not(take(CREDENTIAL_HTTP, 1, 2000));
    cr_assert(take(CREDENTIAL_HTTP, 1, 2200));
}

Test(login_state, the_wait_ends_when_the_refused_request_would_pass)
{
    const size_t counts[] = {1, 7, 10, 500};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int64_t start = (int64_t)i * HOUR;
        cr_assert(take(CREDENTIAL_HTTP, 810, start));
        cr_assert_not(take(CREDENTIAL_HTTP, counts[i], start));
        int64_t wait = refusal.wait;
        cr_assert_geq(wait, 80 * SECOND);
        cr_assert_not(take(CREDENTIAL_HTTP, counts[i], start + wait - 2));
        cr_assert(take(CREDENTIAL_HTTP, counts[i], start + wait + 1));
    }
}

Test(login_state, the_advised_wait_grows_with_the_trouble_and_starts_anew_after_it)
{
    struct login_state *refused = login_named(CREDENTIAL_HTTP, "a");
    int64_t now = HOUR, wait = login_state_advise_wait(refused, now);
    cr_assert_eq(wait, SECOND);
    for (; now < HOUR + 10 * MINUTE; now += wait)
        wait = login_state_advise_wait(refused, now);
    cr_assert_eq(wait, 30 * SECOND);
    cr_assert_eq(login_state_advise_wait(login_named(CREDENTIAL_HTTP, "b"), now), SECOND);

    struct login_state absent = *refused;
    cr_assert_eq(login_state_advise_wait(&absent, now + HOUR), SECOND);
    login_state_note_served(refused);
    cr_assert_eq(login_state_advise_wait(refused, now), SECOND);
}

Test(login_state, logins_that_look_up_without_end_leave_room_for_another)
{
    const char *greedy[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n"};
    for (size_t i = 0; i < COUNT_OF(greedy); i++) {
        while (login_state_begin_lookup(login_named(CREDENTIAL_HTTP, greedy[i])))
            cr_assert_lt(logins.lookups, 5000);
    }
    cr_assert(login_state_begin_lookup(login_named(CREDENTIAL_HTTP, "modest")));
}
