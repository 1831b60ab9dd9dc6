#include "ingress/http/v1/problem.h"

#include "base/utf8.h"
#include "json/append.h"

/* A sentence may quote the client, or have been cut inside a character. */
static json_t *sentence(const char *text)
{
    struct buffer printable = {0};
    utf8_append_printable(&printable, bytes_of(text));
    json_t *string = json_string(buffer_string(&printable));
    buffer_free(&printable);
    return string;
}

void v1_problem_append(struct buffer *out, const struct v1_problem *problem)
{
    json_t *object = json_pack("{s:s, s:i, s:o, s:s*}", "title", http_status_title(problem->status),
                               "status", (int)problem->status, "detail", sentence(problem->detail),
                               "pointer", problem->pointer);
    ENSURE(object != NULL);
    buffer_append_json(out, object, 0);
    json_decref(object);
}

static struct http_header header_of(const struct v1_problem *problem)
{
    switch (problem->status) {
    case 401:
        return (struct http_header){"WWW-Authenticate",
                                    "Basic realm=\"sendium\", charset=\"UTF-8\", "
                                    "Bearer realm=\"sendium\""};
    case 405:
        return (struct http_header){"Allow", problem->allow};
    default:
        return (struct http_header){0};
    }
}

void v1_problem_respond(struct http_request *request, const struct v1_problem *problem)
{
    struct buffer body = {0};
    v1_problem_append(&body, problem);
    http_respond(request, &(struct http_response){.status = problem->status,
                                                  .content_type = "application/problem+json",
                                                  .body = buffer_bytes(&body),
                                                  .headers = {header_of(problem)},
                                                  .wait = problem->wait});
    buffer_free(&body);
}
