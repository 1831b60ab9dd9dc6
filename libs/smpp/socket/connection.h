/*
 * An SMPP link on a TCP or TLS socket, driven by a libuv loop. The process must ignore SIGPIPE.
 *
 * What is sent during one turn of the loop leaves in one write. Output is bounded: while the peer
 * does not read, there is no room for requests, and then its own requests are no longer read.
 * The settings bound what it may send, and how far it may run ahead of our answers.
 *
 * Handlers are called from the loop, never from inside one of these functions, and may call any of
 * them. A connection ends with `lost` for each unanswered request and then one call of `closed`,
 * after which it frees itself. Until then it is safe to use, even while it is closing.
 */
#pragma once

#include "smpp-socket/tls.h"
#include "smpp/link.h"

#include <uv.h>

struct smpp_connection;

struct smpp_handlers {
    struct smpp_link_handlers link;
    /* After smpp_connect: the socket and TLS are up, so send the bind. May be NULL. */
    void (*connected)(void *context);
    /*
     * The place to send more, and to pass on as one batch what the link's handlers gathered. It
     * follows each read, each timeout, and the draining of backed-up output. May be NULL.
     */
    void (*ready)(void *context);
    /* The reason always has a sentence. Its kind is ERROR_NONE after an unbind or our own close. */
    void (*closed)(void *context, const struct error *reason);
};

struct smpp_target {
    const char *host; /* a name or an address; each address of a name is tried in turn */
    uint16_t port;
    int64_t connect_timeout; /* for the look-up, the connection and the TLS handshake together */
    struct smpp_tls *tls;    /* NULL for plain TCP */
    const char *local_host;  /* to connect from; NULL leaves it to the system */
};

/* Never NULL: a failure comes as `closed`. Only `handlers` must outlive the call. */
struct smpp_connection *smpp_connect(uv_loop_t *loop, const struct smpp_target *target,
                                     const struct smpp_link_settings *settings,
                                     const struct smpp_handlers *handlers, void *context);

/*
 * Offers a new connection, before any TLS handshake. Call smpp_connection_accept to take it;
 * otherwise it is closed. Before that, only smpp_connection_peer may be called.
 */
typedef void smpp_offer_handler(void *context, struct smpp_connection *connection);

/* For listeners: takes over a connected socket from socket_new, and offers it. */
void smpp_connection_offer(uv_tcp_t *socket, smpp_offer_handler *offer, void *context);

/* Takes a connection that a listener offers; see smpp/listener.h. */
void smpp_connection_accept(struct smpp_connection *connection,
                            const struct smpp_link_settings *settings,
                            const struct smpp_handlers *handlers, void *context);

/* For an offer's handler: this connection uses TLS. */
void smpp_connection_secure(struct smpp_connection *connection, struct smpp_tls *tls);

/* For an offer's handler: a PROXY header comes before all else, and its source becomes the peer. */
void smpp_connection_expect_proxy(struct smpp_connection *connection);

/* Changes the window and the timeouts of a live connection. */
void smpp_connection_configure(struct smpp_connection *connection,
                               const struct smpp_link_settings *settings);

/* The peer's IP address, without a port. Empty until connected. */
const char *smpp_connection_peer(const struct smpp_connection *connection);

/* How many requests may be sent now: none before `connected`, or while unbinding or closing. */
uint32_t smpp_connection_room(const struct smpp_connection *connection);

/* Sends a request, whose sequence number is chosen here. Room must have been seen in this turn. */
void smpp_connection_request(struct smpp_connection *connection, const struct smpp_pdu *request,
                             void *tag);

/* As smpp_link_overlook. */
void smpp_connection_overlook(struct smpp_connection *connection, smpp_request_filter *chosen,
                              void *context);

/* Tells the `lost` handler whether the connection has ended, or only a request's time. */
bool smpp_connection_has_ended(const struct smpp_connection *connection);

/* Sends a response, such as one from smpp_response_to. While closing, it is dropped. */
void smpp_connection_respond(struct smpp_connection *connection, const struct smpp_pdu *response);

/* Awaits what is outstanding either way, unbinds and closes, all within `timeout`. */
void smpp_connection_unbind(struct smpp_connection *connection, int64_t timeout);

/* Stops reading, writes what was already sent (for a second at most), and closes. */
void smpp_connection_close(struct smpp_connection *connection);
