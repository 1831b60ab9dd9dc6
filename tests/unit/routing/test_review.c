#include "fixture.h"

TestSuite(review, .init = fixture_init, .fini = fixture_free);

static const char keys[] = "bar.type=reject\nbar.enable=true\n"
                           "p.type=pool\np.enable=true\np.members=off,a\n"
                           "shaky.type=smppclient\nshaky.enable=true\n"
                           "shaky.suspension.stopMessages.ms=1000\n";

Test(review, a_filter_that_no_message_gets_to_is_refused)
{
    static const char *const cases[][2] = {
        {"a::default:\nbar:to:startsWith:449", "line 1 takes every message"},
        {"p::default:\nbar:to:startsWith:449", "line 1 takes every message"},
        {"t::default:\nbar:to:startsWith:449\n[t]\na::default:", "line 1 takes every message"},
        {"+t::default:\nbar:to:startsWith:449\n[t]\nu::default:\n[u]\np::default:",
         "line 1 takes every message"},
        {"a::default:\nt::default:\n[t]\nbar:to:startsWith:449", "leads to the table [t]"},
        {"a::default:\n[t]\nu::default:\n[u]\nbar:to:startsWith:449", "leads to the table [u]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(load_with(keys, cases[i][0]), cases[i][1]);
        cr_assert_null(fixture.routing, "%s", cases[i][0]);
    }
}

Test(review, a_filter_may_follow_what_lets_some_messages_past)
{
    static const char *const cases[] = {
        "t:from:equals:x\nbar:to:startsWith:449\n[t]\na::default:",
        "t::default:\nbar:to:startsWith:449\n[t]\n+a::default:\nb:from:equals:x",
        "t::default:\nbar:to:startsWith:449\n[t]\noff::default:\nshaky::default:",
        "t::default:\nbar::default:\n[t]\na::default:",
        "a::default:\nt::default:\n[t]\nbar::default:",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_is(load_with(keys, cases[i]), "");
}

Test(review, a_table_may_not_hide_a_filter)
{
    assert_contains(load_with(keys, "bar:to:startsWith:449\na::default:\n[bar]\na::default:"),
                    "the table [bar] hides the filter");
    cr_assert_null(fixture.routing);
}
