#include "ingress/http/v1/v1.h"

#include "ingress/http/v1/lookup.h"
#include "ingress/http/v1/send.h"

static void post_messages(void *context, struct http_request *request)
{
    v1_call_begin(context, request, v1_send);
}

static void get_message(void *context, struct http_request *request)
{
    v1_call_begin(context, request, v1_read);
}

static void delete_message(void *context, struct http_request *request)
{
    v1_call_begin(context, request, v1_cancel);
}

static void refuse_route(void *context, struct http_request *request)
{
    (void)context;
    const char *allow = http_route_methods(v1_dialect.routes, request);
    const char *detail = allow ? arena_format(request->arena, "This path takes only %s", allow)
                               : "There is no such path; messages go to /v1/messages";
    v1_problem_respond(request, &(struct v1_problem){
                                    .status = allow ? 405 : 404, .detail = detail, .allow = allow});
}

static void refuse_as_problem(struct http_request *request, const struct http_response *refusal)
{
    v1_problem_respond(request,
                       &(struct v1_problem){.status = refusal->status,
                                            .detail = arena_string(request->arena, refusal->body)});
}

static const struct http_route routes[] = {
    {"POST", "/v1/messages", post_messages},
    {"GET", "/v1/messages/*", get_message},
    {"DELETE", "/v1/messages/*", delete_message},
    {NULL, "/v1", refuse_route},
    {NULL, "/v1/**", refuse_route},
    {0},
};

const struct dialect v1_dialect = {routes, refuse_as_problem};
