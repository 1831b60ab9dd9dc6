#include "ingress/http/port.h"

#include "base/log.h"
#include "http/asset.h"
#include "ingress/http/sendsms/sendsms.h"
#include "ingress/http/v1/v1.h"

enum {
    MOST_CONNECTIONS = 10 * 1000
};

static const struct dialect *const dialects[] = {
    &sendsms_dialect,
    &v1_dialect,
};

extern const struct http_asset openapi_assets[]; /* the build embeds openapi.json */

static void answer_openapi(void *context, struct http_request *request)
{
    (void)context;
    struct http_response response = {
        .status = 200, .content_type = HTTP_JSON, .body = openapi_assets[0].content};
    if (strcmp(request->method, "GET") != 0 && strcmp(request->method, "HEAD") != 0)
        response = (struct http_response){
            .status = 405, .body = BYTES("Use GET"), .headers = {{"Allow", "GET, HEAD"}}};
    http_respond(request, &response);
}

static void answer(void *context, struct http_request *request)
{
    static const struct http_route others[] = {{NULL, "/openapi.json", answer_openapi}, {0}};
    struct dialect_context *ingress = context;
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (http_route_follow(dialects[i]->routes, ingress, request))
            return;
    }
    if (!http_route_follow(others, NULL, request) &&
        !service_answer_health(ingress->service, request))
        http_respond_text(request, 404,
                          "Not found; messages go to /v1/messages, /sendsms or /cgi-bin/sendsms");
}

/* Gives the server's own refusals in the form of the request's dialect. */
static void refuse(struct http_request *request, const struct http_response *refusal)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (http_route_find(dialects[i]->routes, request) != NULL) {
            dialects[i]->refuse(request, refusal);
            return;
        }
    }
    http_respond(request, refusal);
}

struct http_server *http_port_open(struct dialect_context *context, struct error *error)
{
    const struct settings *settings = &context->service->config->settings;
    struct http_server_options options = {
        .host = settings->http.host,
        .port = settings->http.port,
        .certificate_path = settings->http.tls.cert,
        .key_path = settings->http.tls.key,
        .most_connections = MOST_CONNECTIONS,
        .handler = answer,
        .refuse = refuse,
        .context = context,
    };
    struct http_server *server = http_server_open(context->service->loop, &options, error);
    if (server == NULL)
        error_prefix(error, "sendium.http");
    else
        log_info("the HTTP API is on %s://%s:%u", options.key_path ? "https" : "http", options.host,
                 http_server_port(server));
    return server;
}
