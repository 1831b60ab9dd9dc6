/* A listening SMPP socket. The connections that it made live on after it is closed. */
#pragma once

#include "smpp-socket/connection.h"

struct smpp_listener;

/* NULL on failure. While the process has no descriptor to spare, new connections wait. */
MUST_CHECK struct smpp_listener *smpp_listen(uv_loop_t *loop, const char *host, uint16_t port,
                                             smpp_offer_handler *offer, void *context,
                                             struct error *error);

/* The port, which the system chose if 0 was asked for. */
uint16_t smpp_listener_port(const struct smpp_listener *listener);

/* Frees the port at once, and the memory on the loop's next turn. Not from `offer`. */
void smpp_listener_close(struct smpp_listener *listener);
