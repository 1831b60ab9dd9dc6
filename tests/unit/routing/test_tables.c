#include "fixture.h"

TestSuite(tables, .init = fixture_init, .fini = fixture_free);

Test(tables, the_first_matching_instance_ends_the_walk)
{
    assert_is(route("a:to:startsWith:44\nsmppclient.b:to:startsWith:30\nc::default:"), "b*");
    assert_is(route("a:to:startsWith:44"), "unroutable");
}

Test(tables, a_table_without_a_match_returns_to_its_caller)
{
    assert_is(route("uk::default:\nb::default:\n[uk]\na:to:startsWith:44"), "b*");
    assert_is(route("+gr::default:\nb::default:\n[gr->function(LCR)]\na:to:startsWith:30"), "a*");
}

Test(tables, a_repeated_heading_appends)
{
    assert_is(
        route("a:from:equals:x\n[t]\nb:from:equals:x\n[default]\nt::default:\n[t]\nc::default:"),
        "c*");
    cr_assert_eq(routing_rule_count(fixture.routing), 4);
}

Test(tables, a_table_hides_an_instance_of_the_same_name)
{
    assert_is(route("a::default:\n[a]\n+b::default:\nsmppclient.a::default:"), "b a*");
}

Test(tables, unusable_targets_are_skipped)
{
    assert_is(load("off::default:\nheld::default:\nsmppserver.in::default:\nb::default:"), "");
    assert_is(decide(), "b*");
    assert_is(load_with("old.type=custom\nold.enable=false",
                        "smppserver.gone:type:==:18\ncustom.old::default:\nb::default:"),
              "");
    assert_is(decide(), "b*");
}

Test(tables, the_final_destination_reports_or_with_copies_alone_the_first)
{
    assert_is(route("+a::default:\n+b::default:\nc::default:\nd::default:"), "a b c*");
    assert_is(route("+a::default:\n+b::default:"), "a* b");
}

Test(tables, a_destination_appears_once)
{
    assert_is(route("+a::default:\n+smppclient.a::default:\nb::default:"), "a b*");
    assert_is(route("+b::default:\n+a::default:\na::default:\nc::default:"), "b a*");
    assert_is(decide(), "b a*");
}

Test(tables, files_read_the_same_however_they_were_saved)
{
    assert_is(
        load("\xEF\xBB\xBF # note\r\n\r\n\t[ default ] \r\n  a : to : equals :306912345678 \t"),
        "");
    assert_is(decide(), "a*");
    fixture.envelope.alphabet = ALPHABET_LATIN1;
    fixture.envelope.body = BYTES("\xE9");
    assert_is(route("a:body:equals:\xE9\n"), "a*");
}

Test(tables, a_bad_line_is_refused_with_its_number_and_cause)
{
    static const char *const cases[][2] = {
        {"a::default", "three colons"},
        {"words", "three colons"},
        {"+::default:", "no target"},
        {"a:to::30", "unknown operator"},
        {"a:to:startswith:30", "unknown operator \"startswith\""},
        {"a:to:equalsi:30", "unknown operator"},
        {"a:To:equals:30", "unknown attribute \"To\""},
        {"a:parts:>:1", "unknown attribute"},
        {"a::equals:30", "no attribute"},
        {"a:to:==:30", "does not fit to, which is text"},
        {"a:cost:>:1", "use >l"},
        {"a:priority:==s:1", "does not fit"},
        {"a:priority:isTrue:", "does not fit"},
        {"a:priority:==:high", "whole number"},
        {"a:priority:==:2147483648", "whole number"},
        {"a:dcs:==b:128", "from -128 to 127"},
        {"a:marginPercentage:>f:x", "must be a number"},
        {"a:to:matches:(30", "regular expression at offset 3"},
        {"a:to:equals~~equals:1~~2", "need 2 attributes"},
        {"a:to~~from:matches~~equals:1~~", "need 2 values"},
        {"typo:to:startsWith:30", "no table or instance is named \"typo\""},
        {"smppserver.a::default:", "no table or instance"},
        {"a:from:equals:Bank~~Shop", "more values than operators"},
        {"a:from~~to:equals:Bank", "more attributes than operators"},
        {"a:to:startsWith:30 # Greece", "a comment needs a line of its own"},
        {"a:login:equals:bank #ours", "a comment needs a line of its own"},
        {"a:login:equals: bank", "the blank before the value"},
        {"a:to:matches:\"30.*\"", "quotation marks"},
        {"a:to:startsWith:30,44", "not one number"},
        {"a:to:startsWith:30\xC2\xA0", "not one number"},
        {"a:from:equals:Cafe\xCC\x81", "an accent is saved apart"},
        {"[open", "heading"},
        {"[]", "no name"},
        {"[t->function(X)]", "function(LCR)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *table = string_format("# note\nb::default:\n%s\n", cases[i][0]);
        const char *problems = load(table);
        cr_expect(!fixture.routing && strstr(problems, "routes:3: ") &&
                      strstr(problems, cases[i][1]),
                  "%s gave %s", cases[i][0], problems);
        free(table);
    }
}

Test(tables, every_bad_line_is_reported)
{
    load("a:x:equals:1\nb::default:\nc:to:y:1");
    cr_assert_eq(fixture.problems.error_count, 2);
}

Test(tables, an_empty_default_table_is_refused)
{
    assert_contains(load(""), "[default] has no rules");
    assert_contains(load("[t]\na::default:"), "[default] has no rules");
}

Test(tables, a_cycle_is_refused_even_if_nothing_leads_to_it)
{
    assert_contains(load("default:to:equals:1"), "routes:1: tables form a cycle");
    assert_contains(load("a::default:\n[x]\ny::default:\n[y]\nx::default:"),
                    "routes:5: tables form a cycle");
}

/* Each table leads to the next twice, so there are 2^count paths to the last. */
static const char *load_ladder(int count)
{
    struct buffer table = {0};
    for (int i = 1; i < count; i++)
        buffer_format(&table, "t%d::default:\nt%d::default:\n[t%d]\n", i, i, i);
    buffer_format(&table, "+a::default:\n");
    const char *problems = load(buffer_string(&table));
    buffer_free(&table);
    return problems;
}

Test(tables, nesting_is_bounded_in_depth_and_in_work)
{
    assert_is(load_ladder(64), "");
    assert_is(decide(), "a*");
    assert_contains(load_ladder(65), "nested more than 64 deep");
}

static void note_step(void *out, const struct routing_step *step)
{
    buffer_format(out, "%u %s:%u %s %s;", step->depth, step->table, step->line,
                  step_outcome_name(step->outcome), step->detail ? step->detail : step->rule);
}

Test(tables, the_trace_tells_what_became_of_each_rule)
{
    struct buffer steps = {0};
    load("a:to:equals:1\nt::default:\nc::default:\n[t]\noff::default:\n+b::default:");
    decide_for((struct routing_request){.trace = note_step, .context = &steps});
    assert_is(buffer_string(&steps), "0 default:1 no match a:to:equals:1;"
                                     "0 default:2 entered t::default:;"
                                     "1 t:5 skipped the instance is not enabled;"
                                     "1 t:6 copied b;"
                                     "0 default:3 routed c;");
    buffer_free(&steps);
}

Test(tables, a_transfer_gets_one_destination_and_sees_where_it_was)
{
    struct transfer transfer = {BYTES("a"), .returns = 1};
    struct routing_request request = {.transfer = &transfer};
    load("+d::default:\nb:rtxCnt~~outgateway:>~~equals:0~~smppclient.a\nc::default:");
    assert_is(decide_for(request), "b*");
    transfer.others.items = &BYTES("b");
    transfer.others.count = 1;
    assert_is(decide_for(request), "c*");
    assert_is(decide(), "d c*");
}

Test(tables, a_transferred_copy_follows_only_rules_that_copy)
{
    struct transfer transfer = {BYTES("removed"), .copy = true, .others = {&BYTES("a"), 1}};
    load("+a::default:\n+b::default:\nc::default:");
    assert_is(decide_for((struct routing_request){.transfer = &transfer}), "b*");
    load("+a::default:\nc::default:");
    assert_is(decide_for((struct routing_request){.transfer = &transfer}), "unroutable");
}

Test(tables, with_copies_alone_a_transfer_takes_one_that_is_new)
{
    struct transfer transfer = {BYTES("removed"), .others = {&BYTES("a"), 1}};
    load("+a::default:\n+b::default:\n+c::default:");
    assert_is(decide_for((struct routing_request){.transfer = &transfer}), "b*");
}

Test(tables, a_text_may_hold_what_would_be_a_mistake_in_an_address)
{
    assert_is(load("a:body:startsWith:order #1\na:body:equals: \"a\", b\na:from:equals:My Bank"),
              "");
}
