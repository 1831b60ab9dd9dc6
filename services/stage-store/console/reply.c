#include "console/reply.h"

#include "json/append.h"

/* With no trusted types, the browser itself refuses to let a script turn a string into markup. */
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

void reply_bytes(struct http_request *request, unsigned status, const char *content_type,
                 struct bytes body)
{
    struct http_response response = {
        .status = status,
        .content_type = content_type,
        .body = body,
        .headers = {{"Content-Security-Policy", policy},
                    {"X-Content-Type-Options", "nosniff"},
                    {"Cache-Control", "no-store"}},
    };
    http_respond(request, &response);
}

void reply_json(struct http_request *request, unsigned status, json_t *body)
{
    ENSURE(body != NULL);
    struct buffer text = {0};
    buffer_append_json(&text, body, 0);
    reply_bytes(request, status, HTTP_JSON, buffer_bytes(&text));
    buffer_free(&text);
    json_decref(body);
}
