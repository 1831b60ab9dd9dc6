/* The errors of /v1, as application/problem+json (RFC 9457). */
#pragma once

#include "base/buffer.h"
#include "http/server.h"

#include <jansson.h>

/* It borrows its strings, which are UTF-8. */
struct v1_problem {
    unsigned status;
    const char *detail;  /* a sentence that says what to change */
    const char *pointer; /* RFC 6901, into the request's body; NULL if the fault is not there */
    const char *allow;   /* the methods, for a 405 */
    int64_t wait;        /* for a 429 or a 503, as in struct http_response */
};

/* Sets `problem`, as an expression that is false. The detail is a format. */
#define V1_PROBLEM(problem, arena, code, at, ...)                                 \
    (*(problem) = (struct v1_problem){.status = (code),                           \
                                      .detail = arena_format(arena, __VA_ARGS__), \
                                      .pointer = (at)},                           \
     false)

/* Appends it as a JSON object. */
void v1_problem_append(struct buffer *out, const struct v1_problem *problem);

/* Ends the request, with the header that the status calls for: Allow or WWW-Authenticate. */
void v1_problem_respond(struct http_request *request, const struct v1_problem *problem);
