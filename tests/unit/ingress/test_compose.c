#include "base/clock.h"
#include "ingress/admission/validator.h"
#include "ingress/http/sendsms/compose.h"

#include <criterion/criterion.h>

enum dialect {
    SENDSMS,
    KANNEL
};

static const int64_t now = 1000 * DAY;
static struct arena arena;
static struct refusal refusal;
static struct envelopes envelopes;

static void release(void)
{
    arena_free(&arena);
}

TestSuite(compose, .fini = release);

/* `query` overrides the parameters of a valid request. NULL if the result is refused. */
static const struct envelope *compose(enum dialect dialect, const char *query)
{
    struct parameters parameters = {.kannel = dialect == KANNEL};
    if (!parameters_add_form(&parameters, bytes_of(query), &arena, &refusal) ||
        !parameters_add_form(&parameters, BYTES("from=Shop&to=123&text=hi"), &arena, &refusal) ||
        !compose_envelopes(&parameters, now, &arena, &envelopes, &refusal))
        return NULL;
    size_t parts;
    return validate_envelope(envelopes.items, &parts, &refusal) ? envelopes.items : NULL;
}

Test(compose, the_text_is_decoded_exactly_once)
{
    cr_assert(bytes_is(compose(SENDSMS, "text=1%2B1+is+100%2541")->body, "1+1 is 100%41"));
    cr_assert(bytes_is(compose(SENDSMS, "text=50%")->body, "50%"));
    cr_assert(bytes_is(compose(KANNEL, "text=50%+off%2")->body, "50% off%2"));
    cr_assert(bytes_equal(compose(KANNEL, "coding=1&text=a%00b")->body, BYTES("a\0b")));
    cr_assert(bytes_is(compose(KANNEL, "dlr-url=http://h/?k=a%2526b%26s=%25d")->callback_url,
                       "http://h/?k=a%26b&s=%d"));
}

Test(compose, a_plus_makes_a_number_international_even_if_it_was_not_escaped)
{
    const char *queries[] = {"to=%2B4477&from=%2B49", "to=+4477&from=+49"};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        const struct envelope *envelope = compose(KANNEL, queries[i]);
        cr_assert_eq(envelopes.count, 1);
        cr_assert(bytes_is(envelope->to.text, "4477") && bytes_is(envelope->from.text, "49"));
        cr_assert(envelope->to.typed && envelope->to.ton == 1 && envelope->to.npi == 1);
        cr_assert(envelope->from.typed && envelope->from.ton == 1);
    }
}

Test(compose, spaces_part_recipients_and_repeats_are_merged)
{
    const struct envelope *all = compose(SENDSMS, "to=11+22++33+11+");
    cr_assert_eq(envelopes.count, 3);
    cr_assert(bytes_is(all[1].to.text, "22") && !all[1].to.typed);
    cr_assert(bytes_is(all[2].to.text, "33") && all[2].to.typed);
    cr_assert_null(compose(SENDSMS, "to=11+abc"));
}

Test(compose, kannel_reads_numbers_loosely_and_sendsms_strictly)
{
    cr_assert_eq(compose(KANNEL, "priority=1x")->priority_flag, 1);
    cr_assert_eq(compose(KANNEL, "priority=abc")->priority, 0);
    cr_assert_eq(compose(SENDSMS, "priority=")->priority, 2);
    cr_assert_null(compose(SENDSMS, "priority=1x"));
    cr_assert_null(compose(KANNEL, "priority=99999999999999999999"));
    cr_assert_str_eq(refusal.text, "Priority field misformed, rejected");
}

Test(compose, the_alphabet_follows_the_text_unless_coding_says)
{
    cr_assert_eq(compose(SENDSMS, "text=%E2%82%AC")->alphabet, ALPHABET_GSM);
    cr_assert_eq(compose(SENDSMS, "text=%D0%96")->data_coding, 8);
    cr_assert_null(compose(SENDSMS, "text=%D0%96&coding=0"));
    cr_assert(bytes_equal(compose(SENDSMS, "coding=2")->body, BYTES("\0h\0i")));
    cr_assert(bytes_equal(compose(KANNEL, "coding=2&text=%04%16")->body, BYTES("\x04\x16")));
    cr_assert(bytes_equal(compose(KANNEL, "coding=2&text=%D0%96")->body, BYTES("\x04\x16")));
    cr_assert_null(compose(KANNEL, "coding=2&text=hi"));
}

Test(compose, the_udh_is_hex_on_sendsms_and_octets_for_kannel)
{
    cr_assert_eq(compose(SENDSMS, "udh=0500032A0201")->concatenation.reference, 0x2A);
    const struct envelope *envelope = compose(KANNEL, "udh=%06%05%04%0B%84%23%F0");
    cr_assert(envelope->alphabet == ALPHABET_BINARY && envelope->udh.size == 6);
    cr_assert_null(compose(KANNEL, "udh=%09%00"));
}

Test(compose, receipts_are_asked_for_only_with_a_url)
{
    cr_assert_eq(compose(SENDSMS, "dlr-mask=31")->receipt_events, 0);
    cr_assert_eq(compose(SENDSMS, "dlr-url=http://h/")->receipt_events, RECEIPT_ANY_FINAL);
    cr_assert_eq(compose(KANNEL, "dlr-url=http://h/")->receipt_events, 0);
    cr_assert_eq(compose(KANNEL, "dlrurl=http://h/&dlrmask=9")->receipt_events,
                 RECEIPT_DELIVERED | RECEIPT_SUBMITTED);
}

Test(compose, deferred_and_validity_are_intervals_from_the_acceptance)
{
    for (enum dialect dialect = SENDSMS; dialect <= KANNEL; dialect++) {
        const struct envelope *envelope = compose(dialect, "deferred=30&validity=35");
        cr_assert(envelope->not_before_is_relative && envelope->expiry_is_relative);
        cr_assert_eq(envelope->not_before - envelope->accepted_at, 30 * MINUTE);
        cr_assert_eq(envelope->expires_at - envelope->accepted_at, 35 * MINUTE);

        envelope = compose(dialect, "deferred=0");
        cr_assert(!envelope->not_before_is_relative && !envelope->expiry_is_relative);
    }
    cr_assert(compose(KANNEL, "validity=0")->expiry_is_relative);
}

Test(compose, the_validator_names_what_is_wrong)
{
    const struct {
        const char *query;
        enum refusal_cause cause;
    } cases[] = {
        {"from=123456789012345678901", REFUSAL_SOURCE},
        {"from=a%00b", REFUSAL_SOURCE},
        {"to=123456789012345678901", REFUSAL_DESTINATION},
        {"text=", REFUSAL_BODY},
        {"deferred=10&validity=10", REFUSAL_VALIDITY},
        {"deferred=600000", REFUSAL_SCHEDULE},
        {"dlr-url=junk", REFUSAL_CALLBACK},
        {"dlr-url=http://", REFUSAL_CALLBACK},
        {"binfo=toolong", REFUSAL_MALFORMED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_null(compose(KANNEL, cases[i].query), "%s", cases[i].query);
        cr_expect_eq(refusal.cause, cases[i].cause, "%s", cases[i].query);
    }
    cr_assert_eq(compose(KANNEL, "deferred=10&validity=11")->not_before, now + 10 * MINUTE);
}
