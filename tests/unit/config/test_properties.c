#include "support.h"

#include "syntax/properties.h"
#include "syntax/text_file.h"

static struct arena arena;
static struct problems problems;

static struct properties parse(struct bytes content)
{
    struct bytes text;
    cr_assert(text_file_decode("f", content, &arena, &text, &problems));
    return properties_parse("f", text, &arena, &problems);
}

static const char *value_in(struct bytes content, const char *key)
{
    struct properties properties = parse(content);
    const struct property *property = properties_find(&properties, key);
    return property ? property->value : "(absent)";
}

Test(properties, the_syntax_is_javas)
{
    const char *cases[][3] = {
        {"a=b", "a", "b"},
        {"  a : b c \t\n", "a", "b c"},
        {"a b", "a", "b"},
        {"a", "a", ""},
        {"a==b#c", "a", "=b#c"},
        {"a\\=b\\ c=d", "a=b c", "d"},
        {"a=b\\ \nc=d", "a", "b "},
        {"a=1,\\\n    2,\\\r\n#3", "a", "1,2,#3"},
        {"a=b\\\\\nc=d", "a", "b\\"},
        {"a=b\\", "a", "b"},
        {"a=\\t\\n\\q\\u00e9\\uD83D\\uDE80", "a", "\t\nqé🚀"},
        {"# c \\\na=b\n!a=c", "a", "b"},
        {"a=1\nb=2\na=3", "a", "3"},
        {"ab=1", "a", "(absent)"},
        {"", "a", "(absent)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_str_eq(value_in(bytes_of(cases[i][0]), cases[i][1]), cases[i][2], "%s",
                         cases[i][0]);
    cr_assert_eq(problems.list.count, 0);
}

Test(properties, a_file_reads_the_same_however_it_was_saved)
{
    const struct bytes files[] = {
        BYTES("\xEF\xBB\xBFk=é\r\nx=1\r\n"),
        BYTES("x=1\rk=é\r"),
        BYTES("k=\xE9"),
        BYTES("# caf\xE9\nk=é"),
        BYTES("\xFF\xFEk\0=\0\xE9\0\r\0\n\0"),
        BYTES("\xFE\xFF\0k\0=\0\xE9"),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        cr_assert_str_eq(value_in(files[i], "k"), "é", "file %zu", i);
}

Test(properties, a_bad_escape_names_its_line_and_spares_the_others)
{
    struct properties properties =
        parse(BYTES("a=1\\\r\n2\r\n\r\npath=C:\\users\r\nb=\\uD83D\nc=3"));
    ASSERT_HAS(report_of(&problems), "error f:4: \\u must");
    ASSERT_HAS(report_of(&problems), "error f:5: \\u must");
    cr_assert_eq(properties.count, 2);
    cr_assert_eq(properties_find(&properties, "c")->place.line, 6);
}

Test(text_file, what_is_not_a_text_file_is_refused)
{
    struct bytes text;
    cr_assert_not(text_file_decode("f", BYTES("a\nb\0"), &arena, &text, &problems));
    cr_assert_not(text_file_decode("odd", BYTES("\xFF\xFEk"), &arena, &text, &problems));
    cr_assert_not(text_file_read("absent.conf", &arena, &text, &problems));
    cr_assert_not(text_file_read("/dev/zero", &arena, &text, &problems));
    const char *report = report_of(&problems);
    ASSERT_HAS(report, "f:2: a NUL byte");
    ASSERT_HAS(report, "odd: the file starts as UTF-16");
    ASSERT_HAS(report, "absent.conf: no such file");
    ASSERT_HAS(report, "larger than the limit");
}

Test(problems, the_list_is_bounded_and_the_summary_counts_them_all)
{
    struct error error;
    problems_warning(&problems, (struct place){"f", 1}, "mild");
    cr_assert(problems_check(&problems, &error));
    for (unsigned line = 2; line < 1002; line++)
        problems_error(&problems, (struct place){"f", line}, "bad");
    cr_assert_eq(problems.list.count, 1 + PROBLEMS_MOST_KEPT);
    cr_assert_not(problems_check(&problems, &error));
    ASSERT_HAS(error.text, "f:2: bad (and 999 more");
}
