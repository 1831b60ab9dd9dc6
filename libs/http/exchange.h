/*
 * Inside the server: each connection's requests, from the first line to the answer, and their
 * limits. server.c runs libmicrohttpd, and gives it the callbacks that are declared here.
 */
#pragma once

#include "http/head.h"
#include "http/listener.h"

/* What the connections of one server share. It is the context of every callback. */
struct exchanges {
    uv_loop_t *loop;
    struct http_listener *listener;
    bool tls;
    http_handler *handler;
    void *context;
    http_responder *refuse;
    void (*resumed)(struct exchanges *all); /* exchanges_take_turn and the library must run soon */

    struct exchange *suspended;
    struct exchange *modest_line, *large_line; /* suspended, and yet to be handled; by body */
    struct exchange *holders; /* of a large body or an unread answer, oldest first */
    size_t held;              /* bytes of all large bodies and answers */
    bool closing;
    unsigned runs_without_news; /* calls of MHD_run since a socket or a request last moved */
};

/*
 * Gives the handler a few of the requests whose bodies are not small, so that other clients are
 * served in between. Call it once in a loop iteration. True if more are waiting.
 */
bool exchanges_take_turn(struct exchanges *all);

/* Answers the requests that wait, and any further ones, with 503. */
void exchanges_close(struct exchanges *all);

void exchange_on_connection(void *context, struct MHD_Connection *connection, void **slot,
                            enum MHD_ConnectionNotificationCode event);

/* The first sight of a request. What it returns is the `slot` of the next two. */
void *exchange_on_request_line(void *context, const char *target,
                               struct MHD_Connection *connection);

/* Called for the head, for each piece of the body, at its end, and again after a resume. */
enum MHD_Result exchange_on_progress(void *context, struct MHD_Connection *connection,
                                     const char *path, const char *method, const char *version,
                                     const char *piece, size_t *piece_size, void **slot);

void exchange_on_completed(void *context, struct MHD_Connection *connection, void **slot,
                           enum MHD_RequestTerminationCode reason);
