/*
 * One connection's turns between ordinary traffic and suspects, which go alone so that a message
 * that closes the connection takes no other with it. It does no I/O; times are monotonic.
 *
 * The connection is drained, carries one suspect until that is answered, and then belongs to
 * ordinary traffic for as long as all that took.
 */
#pragma once

#include "transports/transport.h"

/* A zeroed struct carries ordinary traffic. */
struct isolation {
    bool draining;
    const void *suspect; /* in flight */
    int64_t began_at;
    int64_t alone_until;
    int64_t rest_until;
    int64_t first_turn_at; /* the owner may set it, to let ordinary traffic start first */
};

/* Asks for a suspect's turn. Returns when it comes, unless an answer brings it sooner. */
int64_t isolation_ask(struct isolation *isolation, struct isolation_request request,
                      uint32_t in_flight, int64_t now);

/* No suspect waits any more. */
void isolation_withdraw(struct isolation *isolation);

/* The suspect is sent. If it is not answered by `alone_until`, ordinary traffic joins it. */
void isolation_begin(struct isolation *isolation, const void *suspect, int64_t alone_until);

/* Tell it of every part that lands. Returns whether that was a suspect, and alone. */
bool isolation_end(struct isolation *isolation, const void *landed, int64_t now);

/* When ordinary traffic may go; NEVER while it drains. */
int64_t isolation_open_at(const struct isolation *isolation);
