#include "syntax/problems.h"

#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void problems_free(struct problems *problems)
{
    arena_free(&problems->arena);
    *problems = (struct problems){0};
}

PRINTF_LIKE(4, 0)
static void add(struct problems *problems, bool is_error, struct place place, const char *format,
                va_list arguments)
{
    size_t *count = is_error ? &problems->error_count : &problems->warning_count;
    if (++*count > PROBLEMS_MOST_KEPT)
        return;

    char cause[1024];
    vsnprintf(cause, sizeof(cause), format, arguments);
    struct arena *arena = &problems->arena;
    *ARRAY_ADD(arena, problems->list) = (struct problem){
        .is_error = is_error,
        .place = {arena_string(arena, bytes_of(place.file)), place.line},
        .cause = arena_string(arena, bytes_of(cause)),
        .text = place.line > 0 ? arena_format(arena, "%s:%u: %s", place.file, place.line, cause)
                               : arena_format(arena, "%s: %s", place.file, cause),
    };
}

void problems_error(struct problems *problems, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(problems, true, place, format, arguments);
    va_end(arguments);
}

void problems_warning(struct problems *problems, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(problems, false, place, format, arguments);
    va_end(arguments);
}

bool problems_check(const struct problems *problems, struct error *error)
{
    EACH(problem, problems->list) {
        if (!problem->is_error)
            continue;
        if (problems->error_count == 1)
            return FAIL(error, ERROR_INVALID, "%s", problem->text);
        return FAIL(error, ERROR_INVALID, "%s (and %zu more; `sendium check` lists them)",
                    problem->text, problems->error_count - 1);
    }
    return true;
}

void problems_log_warnings(const struct problems *problems)
{
    EACH(problem, problems->list) {
        if (!problem->is_error)
            log_warning("%s", problem->text);
    }
}
