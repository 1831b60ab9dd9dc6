#include "operator/csv.h"

#include <criterion/criterion.h>

static void expect_cell(const char *text, const char *expected)
{
    struct buffer out = {0};
    csv_append_cell(&out, bytes_of(text));
    cr_expect_str_eq(buffer_string(&out), expected);
    buffer_free(&out);
}

Test(csv, ordinary_cells_are_unchanged_or_only_quoted)
{
    expect_cell(NULL, "");
    expect_cell("a-b=c@d+e", "a-b=c@d+e");
    expect_cell("Καλημέρα", "Καλημέρα");
    expect_cell("a,\"b\"", "\"a,\"\"b\"\"\"");
}

Test(csv, no_cell_begins_as_a_formula_does)
{
    expect_cell("=1+1", "'=1+1");
    expect_cell("+3069", "'+3069");
    expect_cell("-1", "'-1");
    expect_cell("@SUM(A1,A2)", "\"'@SUM(A1,A2)\"");
    expect_cell("\uff1d1", "'\uff1d1");
    expect_cell("  =1", "  '=1");
    expect_cell("\t=1", "?=1");
    expect_cell("\r=1\n=2", "?=1?=2");
}

Test(csv, nor_where_cells_are_split_at_semicolons)
{
    expect_cell("a;=1", "\"a;'=1\"");
    expect_cell("a;\"=1", "\"a;\"\"'=1\"");
    expect_cell("a;b=1", "\"a;b=1\"");
}
