/*
 * The router's conversation with the stage-store.
 *
 * One call is out at a time. It records the batch that was just routed and selects the next, so a
 * batch costs one round trip, and while there is nothing to route it waits at the store. After any
 * failure the session ends, and the store hands the batch out again.
 *
 * Senders and tables can make a message slow to route. A batch that outlasts a slice of time is
 * recorded a slice at a time, and the next is smaller, so the loop stays alive and urgent messages
 * wait for little.
 */
#pragma once

#include "router/tally.h"
#include "rpc/session.h"

struct selector {
    const char *obstacle; /* why it is not ready, or NULL */
    struct tally tally;

    struct rpc_client *client;
    const char *holder;
    struct routing *routing;
    struct rpc_session *session;
    uint64_t session_id;      /* that the call names */
    int64_t attached_at;      /* on clock_now */
    struct rpc_pending *call; /* NULL if none is out */
    uint32_t limit;           /* of the next batch */
    struct arena arena;       /* of the request being built */

    struct rpc_select_response rest; /* of a batch that outlasted its slice */
    struct arena rest_arena;

    void (*stopped)(void *context); /* set once it is stopping */
    void *stopped_context;
};

/* Starts a zeroed selector, which borrows all that it is given. */
void selector_start(struct selector *selector, struct rpc_client *client, const char *holder,
                    struct routing *routing);

/* Routes by `routing` from now on, and has every unroutable message tried again. */
void selector_use(struct selector *selector, struct routing *routing);

/* Returns whatever is not recorded to the router queue, and then calls `stopped`. */
void selector_stop(struct selector *selector, void (*stopped)(void *context), void *context);

/* Also for one that was never started. */
void selector_free(struct selector *selector);
