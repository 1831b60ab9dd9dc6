/*
 * A session with the stage-store, to which claims belong (see "Sessions" in proto/sendium.proto).
 * It attaches, renews, and after any failure attaches again, until it is detached or freed.
 */
#pragma once

#include "rpc/client.h"

struct rpc_session;

struct rpc_session_options {
    enum rpc_role role;
    const char *holder;   /* copied */
    const char *provider; /* copied; NULL unless the role is RPC_ROLE_PROVIDER */

    /* Optional. Before each Attach: ARRAY_ADD to `request->held` the work that is still held. */
    void (*list_held)(void *context, struct rpc_attach_request *request, struct arena *arena);

    /* The state changed, or an Attach failed. It runs from the loop, and may free the session. */
    void (*changed)(void *context);
    void *context;
};

struct rpc_session_state {
    uint64_t id; /* to put in requests; 0 while there is no session */
    bool paused;
    bool stopping;
    struct error failure; /* why `id` is 0; ERROR_OWNERSHIP if another holder has the lease */
};

/* Free the session before its client is closed. */
struct rpc_session *rpc_session_start(struct rpc_client *client,
                                      const struct rpc_session_options *options);

/* Without telling the store. No callback runs afterwards. NULL is allowed. */
void rpc_session_free(struct rpc_session *session);

const struct rpc_session_state *rpc_session_state(const struct rpc_session *session);

/* Tells the store at once. It starts at 0. */
void rpc_session_set_binds(struct rpc_session *session, uint32_t binds);

/*
 * Report here every failure of a call that named session `id`. Unless that session is over already,
 * the state's id is 0 on return, without a call of `changed`, and a new Attach follows shortly.
 */
void rpc_session_failed(struct rpc_session *session, uint64_t id, const struct error *error);

/*
 * Ends the session for good, which returns its claims. `detached` gets the options' context, from
 * the loop and within two seconds even if the store is away. It may free the session.
 */
void rpc_session_detach(struct rpc_session *session, void (*detached)(void *context));
