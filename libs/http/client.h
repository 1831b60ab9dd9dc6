/*
 * An HTTP client for calling URLs that other people chose: libcurl, driven by a libuv loop.
 *
 * It speaks only http and https, follows no redirect, takes no proxy from the environment, reuses
 * connections, and discards response bodies, of which it reads only so much. The owner bounds how
 * many calls are out.
 *
 * A call has one time limit for getting a connection and another for the answer, so a slow name
 * server takes nothing from the server's time. Each lookup has a thread of its own, for which
 * neither another call nor the loop ever waits.
 */
#pragma once

#include "base/error.h"
#include "syntax/cidr.h"

#include <uv.h>

enum {
    HTTP_MOST_CALL_HEADERS = 5,
};

struct http_client;

struct http_timeouts {
    int64_t connection; /* for the name's lookup, the connection and its TLS handshake */
    int64_t answer;     /* from then on */
};

/* All of it is copied. */
struct http_call {
    const char *url;
    const char *content_type; /* NULL makes a GET, and anything else a POST of `body` */
    struct bytes body;
    const char *headers[HTTP_MOST_CALL_HEADERS]; /* each "Name: value", or NULL */
    struct http_timeouts timeouts;

    /*
     * Optional. It is asked, with the handler's context, about each address before anything is sent
     * to it, also on a connection that is reused. If it permits none, its error is the call's.
     */
    bool (*permits)(void *context, struct ip_address address, uint16_t port, struct error *error);
};

struct http_answer {
    int status;
    int64_t retry_after; /* the wait that its Retry-After asks for, in either form; else 0 */
};

/*
 * Gets an answer, or an error that does not quote the URL: ERROR_INVALID for a bad URL, that of
 * `permits`, ERROR_TIMEOUT or ERROR_UNAVAILABLE. It runs once, from the loop, and may start calls
 * but not close the client.
 */
typedef void http_call_handler(void *context, struct http_answer answer, const struct error *error);

struct http_client *http_client_open(uv_loop_t *loop);

/* Drops the calls that are out, without their handlers. The loop then releases the memory. */
void http_client_close(struct http_client *client);

/* Verifies servers against this PEM file, or with NULL against the system's authorities. */
void http_client_trust(struct http_client *client, const char *authorities);

void http_client_call(struct http_client *client, const struct http_call *call,
                      http_call_handler *handler, void *context);

/* The calls that are out get no more than these times, counted from now. */
void http_client_hurry(struct http_client *client, struct http_timeouts most);
