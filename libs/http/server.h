/*
 * An HTTP server on the caller's libuv loop.
 *
 * The handler gets each complete request and answers it exactly once with http_respond, at once or
 * later. Until then the request stays valid, even if its client has left. Requests past the limits
 * below never reach the handler: the server refuses them with a sentence that names the limit.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <sys/socket.h>
#include <uv.h>

enum {
    HTTP_LONGEST_HEAD = 48 * 1024, /* the request line and the headers */
    HTTP_LONGEST_BODY = 4 * 1024 * 1024,
    HTTP_MOST_RESPONSE_HEADERS = 3,
};

#define HTTP_TEXT "text/plain; charset=utf-8"
#define HTTP_JSON "application/json"

struct http_request {
    const char *method;
    const char *path;      /* decoded */
    struct bytes wildcard; /* the end of the path, for which its route has stars; http/route.h */
    struct bytes query;    /* what follows the "?", not decoded; see http/form.h */
    struct bytes body;
    const struct sockaddr *peer;
    struct arena *arena; /* for the handler; lives until the request is answered */
};

struct http_header {
    const char *name;
    const char *value;
};

struct http_response {
    unsigned status;
    const char *content_type; /* NULL: HTTP_TEXT */
    struct bytes body;
    struct http_header headers[HTTP_MOST_RESPONSE_HEADERS]; /* those with no name are skipped */
    int64_t wait; /* for a 429 or a 503: until it is worth trying again; a second at least */
};

typedef void http_handler(void *context, struct http_request *request);
typedef void http_responder(struct http_request *request, const struct http_response *response);

struct http_server_options {
    const char *host;
    uint16_t port;
    const char *certificate_path; /* PEM; with `key_path` it turns TLS on */
    const char *key_path;
    unsigned most_connections; /* http/listener.h says what happens then */
    http_handler *handler;
    void *context;
    http_responder *refuse; /* may reword the server's own refusals; NULL: http_respond */
};

struct http_server;

/* NULL if it cannot listen. */
MUST_CHECK struct http_server *
http_server_open(uv_loop_t *loop, const struct http_server_options *options, struct error *error);

/*
 * Sends the answers already given, answers the other requests with 503, which makes them invalid,
 * and closes every connection. Not for use inside the handler. Takes NULL.
 */
void http_server_close(struct http_server *server);

/* The port that it listens on, which the kernel chose if the options said 0. */
uint16_t http_server_port(const struct http_server *server);

/* Unset if the request has no such header. Names ignore case. */
struct bytes http_request_header(const struct http_request *request, const char *name);

/*
 * Copies the response and ends the request. A 429 or a 503 gets a Retry-After. Answers given in one
 * loop iteration leave together.
 */
void http_respond(struct http_request *request, const struct http_response *response);
void http_respond_text(struct http_request *request, unsigned status, const char *text);

/* The reason phrase, such as "Not Found". */
const char *http_status_title(unsigned status);
