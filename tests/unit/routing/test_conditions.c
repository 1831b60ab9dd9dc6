#include "base/clock.h"
#include "fixture.h"

TestSuite(conditions, .init = fixture_init, .fini = fixture_free);

static void expect(bool expected, const char *const *conditions)
{
    for (; *conditions != NULL; conditions++)
        cr_expect_eq(holds(*conditions), expected, "%s", *conditions);
}

#define HOLD(...) expect(true, (const char *[]){__VA_ARGS__, NULL})
#define FAIL_TO_HOLD(...) expect(false, (const char *[]){__VA_ARGS__, NULL})

Test(conditions, text_operators_compare_exactly)
{
    HOLD("from:equals:Bank", "from:equalsIgnoreCase:bANK", "from:startsWith:Ba", "from:endsWith:nk",
         "from:startsWith:", "from:!equals:bank", ":default:", "nonsense:default:ignored");
    FAIL_TO_HOLD("from:equals:bank", "from:equals:Ban", "body:equals: hello",
                 "from:startsWith:Banks", "from:equalsIgnoreCase:B.nk", "from:endsWith:Ba",
                 ":!default:");
}

Test(conditions, case_is_ignored_in_any_alphabet)
{
    fixture.envelope.alphabet = ALPHABET_UCS2;
    fixture.envelope.body = BYTES("\x03\xA9\x04\x16");
    HOLD("body:equals:ΩЖ", "body:equalsIgnoreCase:ωж", "body:matches:..");
}

Test(conditions, a_regular_expression_must_match_the_whole_text)
{
    HOLD("to:matches:30\\d{10}", "to:matches:30|30.*", "from:matches:(?i)bank",
         "to:matches:(?:3).*");
    FAIL_TO_HOLD("to:matches:30", "to:matches:678", "to:matches:30|678", "to:matches:");
    fixture.envelope.body = BYTES("hello\n");
    FAIL_TO_HOLD("body:matches:hello", "body:matches:hello$");
    fixture.envelope.from.text = BYTES("Bank\xFF");
    FAIL_TO_HOLD("from:matches:Bank");
}

Test(conditions, a_runaway_expression_gives_up_and_its_rule_does_not_match)
{
    fixture.envelope.body = BYTES("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!");
    FAIL_TO_HOLD("body:matches:(a+)+", "body:!matches:(a+)+");
    cr_assert_eq(fixture.decision.undecided_line, 1);
}

Test(conditions, an_ordinary_expression_copes_with_the_longest_message)
{
    static char body[255 * 153];
    memset(body, 'x', sizeof(body));
    fixture.envelope.body = bytes_at(body, sizeof(body));
    HOLD("body:!matches:(?is).*(win|prize|casino).*", "body:matches:[a-z]*");
}

Test(conditions, texts_are_ordered_as_utf16)
{
    HOLD("to:greaterThan:30", "to:lessThan:4", "from:greaterEqual:Bank", "from:lessEqual:Bank");
    FAIL_TO_HOLD("from:greaterThan:Bank", "from:lessThan:Bank", "from:greaterEqual:bank");
    fixture.envelope.alphabet = ALPHABET_UCS2;
    fixture.envelope.body = BYTES("\xD8\x3D\xDE\x00");
    HOLD("body:lessThan:\uFF21", "body:greaterThan:\uD7A3");
}

Test(conditions, unset_is_not_empty_and_fails_every_text_operator)
{
    HOLD("message_center:isNull:", "message_center:!equals:", "message_center:!matches:.*");
    FAIL_TO_HOLD("message_center:equals:", "message_center:startsWith:",
                 "message_center:lessThan:z", "priority:isNull:");
    fixture.envelope.origin = ORIGIN_SMPP;
    HOLD("message_center:!isNull:", "message_center:equals:");
}

Test(conditions, numbers_compare_by_value)
{
    HOLD("priority:==:2", "priority:>:1", "priority:>=:2", "priority:<:10", "priority:<=i:2",
         "priority:!==:3", "priority:equals:2", "cost:==l:10000", "ctstamp:>l:1699999999999",
         "marginPercentage:<f:0.5", "marginPercentage:equals:0.0");
    FAIL_TO_HOLD("priority:==:3", "priority:>:2", "priority:<:2", "priority:<=:-1", "type:==:18");
}

Test(conditions, data_coding_is_signed_only_with_the_byte_suffix_and_as_text)
{
    fixture.envelope.data_coding = 0xF1;
    HOLD("dcs:==:241", "dcs:==b:-15", "dcs:equals:-15", "mclass:==:1");
}

Test(conditions, type_and_body_follow_the_alphabet)
{
    fixture.envelope.body = BYTES("\x00\x1B\x65");
    HOLD("type:==:0", "body:equals:@€");
    fixture.envelope.alphabet = ALPHABET_BINARY;
    HOLD("type:==:10", "body:equals:001B65");
    fixture.envelope.alphabet = ALPHABET_UCS2;
    HOLD("type:==:11");
}

Test(conditions, an_international_number_matches_with_or_without_its_plus)
{
    FAIL_TO_HOLD("to:startsWith:+30", "to:matches:\\+30.*");
    fixture.envelope.to.ton = 1;
    HOLD("to:startsWith:30", "to:startsWith:+30", "to:matches:\\+30.*", "to:matches:30.*");
    FAIL_TO_HOLD("to:!startsWith:+30", "to:!matches:\\+30.*", "to:startsWith:+44");
}

Test(conditions, the_account_does_not_change_the_login)
{
    HOLD("owner_id:equals:web");
    fixture.envelope.account = BYTES("other");
    HOLD("owner_id:equals:other", "login:equals:web");
}

Test(conditions, validity_and_deferral_are_minutes)
{
    HOLD("ttl:==:-1", "ddt:==:-1");
    fixture.envelope.expires_at = fixture.envelope.accepted_at + 90 * MINUTE;
    fixture.envelope.not_before = fixture.envelope.accepted_at + 5 * MINUTE;
    HOLD("ttl:==:90", "ddt:==:5");
}

Test(conditions, acked_and_timestamp_depend_on_the_origin)
{
    HOLD("acked:isTrue:", "acked:equals:true", "timestamp:equals:");
    fixture.envelope.origin = ORIGIN_SMPP;
    HOLD("acked:isFalse:", "timestamp:startsWith:2023-11-14");
    fixture.envelope.receipt_mask = 1;
    HOLD("acked:isTrue:", "acked:!isFalse:");
}

Test(conditions, the_header_is_hex_with_the_concatenation_of_a_lone_part)
{
    HOLD("binheader:isNull:");
    fixture.envelope.concatenation = (struct concatenation){0x11, false, 2, 1};
    HOLD("binheader:equals:050003110201");
    fixture.envelope.concatenation.number = 0;
    fixture.envelope.udh = BYTES("\x05\x04\x0B\x84\x23\xF0");
    HOLD("binheader:equals:0605040B8423F0");
}

Test(conditions, the_remaining_attributes_have_their_documented_values)
{
    fixture.envelope.fields[3] = BYTES("bill");
    fixture.envelope.id.bytes[0] = 0xAB;
    HOLD("field1:equals:null", "field4:equals:bill",
         "field10:isNull:", "product:isNull:", "serial:startsWith:ab000000-", "rtxCnt:==:0",
         "outgateway:isNull:", "flash:isFalse:", "sentFailRate:==:-1", "Target.QUEUESIZE:==:0");
}

Test(conditions, a_conjunction_needs_every_condition)
{
    HOLD("from~~to:equals~~startsWith:Bank~~30",
         "binheader~~message_center:isNull~~isNull:", "binheader~~to:isNull~~startsWith:~~30",
         "from~~to:equals~~!equals:Bank~~30~~");
    FAIL_TO_HOLD("from~~to:equals~~startsWith:Bank~~44", "from~~to:equals~~startsWith:Shop~~30");
}

Test(conditions, a_value_keeps_its_colons_except_at_the_end)
{
    fixture.envelope.body = BYTES("code: 1:2 #3");
    HOLD("body:equals:code: 1:2 #3", "body:equals:code: 1:2 #3::");
}
