#include "fixture.h"

TestSuite(filters, .init = fixture_init, .fini = fixture_free);

#define REWRITE "r.type=rewrite\nr.enable=true\n"
#define REJECT "no.type=reject\nno.enable=true\n"

Test(filters, later_rules_see_the_rewritten_message)
{
    fixture.envelope.to.text = BYTES("07700900123");
    load_with(REWRITE "r.to.match=0(\\\\d+)\nr.to.replace=+44$1\nr.from.replace=$0 $$",
              "uk::default:\nr::default:\nuk::default:\nb::default:\n[uk]\na:to:startsWith:+44");
    assert_is(decide(), "a*");
    const struct envelope *rewritten = fixture.decision.rewritten;
    cr_assert(bytes_is(rewritten->to.text, "447700900123"));
    cr_assert(rewritten->to.typed && rewritten->to.ton == 1 && rewritten->to.npi == 1);
    cr_assert(bytes_is(rewritten->from.text, "Bank $"));
}

Test(filters, a_rewrite_that_does_not_match_changes_nothing)
{
    load_with(REWRITE "r.to.match=0(.*)\nr.to.replace=44$1", "r::default:\na::default:");
    assert_is(decide(), "a*");
    cr_assert_null(fixture.decision.rewritten);
}

Test(filters, a_filter_runs_once_and_never_on_a_transfer)
{
    load_with(REWRITE "r.to.replace=00$0", "r::default:\nr::default:\na::default:");
    decide();
    cr_assert(bytes_is(fixture.decision.rewritten->to.text, "00306912345678"));
    assert_is(decide_for(
                  (struct routing_request){.transfer = &(struct transfer){.provider = BYTES("b")}}),
              "a*");
    cr_assert_null(fixture.decision.rewritten);
}

Test(filters, an_address_that_grows_too_long_rejects_the_message)
{
    load_with(REWRITE "r.to.replace=$0$0", "r::default:\na::default:");
    assert_is(decide(),
              "rejected: rewrite r: the new recipient has 24 characters; it must have 1 to 20");
}

Test(filters, a_bad_rewrite_is_refused)
{
    assert_contains(load_with(REWRITE, "a::default:"), "changes nothing");
    assert_contains(load_with(REWRITE "r.to.match=0", "a::default:"), "match needs a replace");
    assert_contains(load_with(REWRITE "r.to.replace=$1", "a::default:"), "no group $1");
    assert_contains(load_with(REWRITE "r.from.replace=a$", "a::default:"), "write $$");
    assert_contains(load_with(REWRITE "r.to.match=(\nr.to.replace=1", "a::default:"), "expression");
}

Test(filters, a_rejection_drops_the_copies_too)
{
    load_with(REJECT "no.reason=barred", "+a::default:\nreject.no:to:startsWith:30\nb::default:");
    assert_is(decide(), "rejected: barred");
    fixture.envelope.to.text = BYTES("44");
    assert_is(decide(), "a b*");
}

Test(filters, a_text_that_exhausts_a_reject_pattern_is_rejected)
{
    fixture.envelope.body = BYTES("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!");
    load_with(REJECT, "no:body:matches:(a+)+\na::default:");
    assert_is(decide(), "rejected: rejected by the filter no");
}

Test(filters, a_new_text_keeps_its_alphabet_if_it_can_and_later_rules_see_it)
{
    load_with(REWRITE "r.text.match=h(.*)\nr.text.replace=J$1",
              "b:body:equals:Jello\nr::default:\na:body:equals:Jello");
    assert_is(decide(), "a*");
    cr_assert_eq(fixture.decision.rewritten->alphabet, ALPHABET_GSM);

    fixture.envelope.data_coding = 0x10; /* flash */
    fixture.envelope.body = BYTES("a\nb");
    load_with(REWRITE "r.text.replace=\\u0416$0", "r::default:\na::default:");
    decide();
    cr_assert(bytes_equal(fixture.decision.rewritten->body, BYTES("\x04\x16\0a\0\n\0b")));
    cr_assert_eq(fixture.decision.rewritten->data_coding, 0x18);
}

Test(filters, what_is_not_a_whole_text_is_not_rewritten)
{
    load_with(REWRITE "r.text.replace=new", "r::default:\na::default:");
    fixture.envelope.concatenation = (struct concatenation){.total = 2, .number = 1};
    decide();
    cr_assert_null(fixture.decision.rewritten);
    fixture.envelope.concatenation = (struct concatenation){0};
    fixture.envelope.alphabet = ALPHABET_BINARY;
    decide();
    cr_assert_null(fixture.decision.rewritten);
}

Test(filters, a_text_that_becomes_empty_rejects_the_message)
{
    load_with(REWRITE "r.text.match=hello(.*)\nr.text.replace=$1", "r::default:\na::default:");
    assert_is(decide(), "rejected: rewrite r: the new text is empty");
}

Test(filters, a_servers_filters_see_only_its_messages_and_a_reject_needs_every_pattern)
{
    const char *problems = load_with(REJECT "no.to.match=30.*\nno.text.match=hel+o\n"
                                            "in.filters.beforeInsertMessage=reject.no",
                                     "a::default:");
    assert_is(problems, "");
    assert_is(decide(), "a*");
    fixture.envelope.ingress = BYTES("in");
    assert_is(decide(), "rejected: rejected by the filter no");
    fixture.envelope.body = BYTES("bye");
    assert_is(decide(), "a*");
}

Test(filters, a_filter_that_would_not_run_is_an_error)
{
    static const char *const cases[][3] = {
        {"no.type=reject", "no::default:\na::default:", "no is neither on nor off"},
        {"no.type=reject\nno.enable=yes", "no::default:\na::default:", "neither on nor off"},
        {"no.type=reject\nno.enable=", "no::default:\na::default:", "neither on nor off"},
        {"no.type=reject\na.filters.beforeDoMessage=no", "a::default:", "neither on nor off"},
        {REJECT "in.filters.beforeInsertMessage=on", "a::default:", "no rewrite or reject"},
        {REJECT "a.filters.beforeDoMessage=b", "a::default:", "no rewrite or reject"},
        {REJECT, "a::default:\nno:to:startsWith:30", "line 1 takes every message"},
        {REJECT, "a::default:\n[Default]\nno::default:", "no rule leads to the table [Default]"},
        {REJECT, "no:product:equals:x\na::default:", "product is the same for every message"},
        {REJECT "no.to.match=30.* # Greece", "no::default:", "a comment needs a line"},
        {REWRITE "r.to.match='0(.*)'\nr.to.replace=1", "r::default:", "quotation marks"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(load_with(cases[i][0], cases[i][1]), cases[i][2]);
        cr_assert_null(fixture.routing, "%s", cases[i][2]);
    }
}

Test(filters, one_that_is_switched_off_is_skipped_and_a_last_resort_may_follow_any_rule)
{
    assert_is(load_with("no.type=reject\nno.enable=false\nin.filters.beforeInsertMessage=no",
                        "no::default:\na::default:\nno:to:startsWith:30"),
              "");
    assert_is(decide(), "a*");
    assert_is(load_with(REJECT, "a::default:\nno::default:"), "");
    assert_contains(load_with(REJECT, "a::default:"), "does nothing until a rule");
    assert_is(decide(), "a*");
}

Test(filters, a_text_that_exhausts_a_rule_on_the_way_to_a_filter_is_rejected)
{
    fixture.envelope.body = BYTES("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!");
    load_with(REJECT, "t:body:matches:(a+)+\na::default:\n[t]\nu::default:\n[u]\nno::default:");
    assert_contains(decide(), "rejected: a rule that leads to a filter");
    load_with(REWRITE "r.from.replace=Us", "r:body:matches:(a+)+\na::default:");
    assert_contains(decide(), "rejected: a rule that leads to a filter");
    assert_is(route("t:body:matches:(a+)+\na::default:\n[t]\nb::default:"), "a*");
}

Test(filters, a_line_break_hides_nothing_from_a_reject)
{
    fixture.envelope.body = BYTES("hello\ncasino");
    load_with(REJECT "no.text.match=.*casino.*", "no::default:\na::default:");
    assert_contains(decide(), "rejected");
    load_with(REJECT, "no:body:matches:.*casino.*\na::default:");
    assert_contains(decide(), "rejected");
    load_with(REJECT, "no:body:!matches:hello.*\na::default:");
    assert_contains(decide(), "rejected");
}

Test(filters, a_sender_that_is_not_utf8_is_filtered_as_latin1)
{
    fixture.envelope.from.text = BYTES("Bank\xE9");
    load_with(REJECT "no.from.match=Bank.*", "no::default:\na::default:");
    assert_contains(decide(), "rejected");
    load_with(REWRITE "r.from.replace=Us", "r::default:\na::default:");
    decide();
    cr_assert(bytes_is(fixture.decision.rewritten->from.text, "Us"));
}
