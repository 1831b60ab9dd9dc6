/* Assertions on the problems that a loader reported. */
#pragma once

#include "syntax/problems.h"

#include <criterion/criterion.h>

/* All of them, one a line, each after "error " or "warning ". */
static inline const char *report_of(struct problems *problems)
{
    const char *report = "";
    EACH(problem, problems->list) {
        report = arena_format(&problems->arena, "%s%s %s\n", report,
                              problem->is_error ? "error" : "warning", problem->text);
    }
    return report;
}

#define ASSERT_HAS(text, part) cr_assert(strstr(text, part) != NULL, "no [%s] in [%s]", part, text)
#define ASSERT_LACKS(text, part) cr_assert(strstr(text, part) == NULL, "[%s] in [%s]", part, text)
