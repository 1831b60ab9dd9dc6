/* One client's connection: who it is, and what it may do. It frees itself when it has closed. */
#pragma once

#include "ingress/admission/authenticator.h"
#include "ingress/smpp/lookup.h"
#include "ingress/smpp/outbox.h"
#include "ingress/smpp/submit.h"

/* What the server lends to all of its binds. */
struct smpp_bind_context {
    uv_loop_t *loop;
    struct rpc_client *store;
    struct admission *admission;
    struct login_states *logins;
    struct authenticator *authenticator;
    const struct credentials *credentials; /* those in force */
    struct smpp_outboxes outboxes;
    struct arena scratch;
    void (*ended)(void *context); /* a bind has closed, other than by smpp_bind_drop */
    void *context;
};

/* A listening socket. It passes to whichever instance a reload gives its address to. */
struct smpp_port {
    struct smpp_port *prev, *next;
    struct smpp_bind_context *shared;
    struct smpp_instance *instance;
    enum listener_kind kind; /* which of the instance's listeners it is */
    struct smpp_listener *listener;
};

/* It exists before the client has bound, too. */
struct smpp_bind {
    struct smpp_bind *prev, *next;
    struct smpp_bind_context *shared;
    struct smpp_client client;
    struct smpp_port *port;        /* NULL once that has closed */
    struct ip_address socket_peer; /* the proxy's address, if there is a proxy */
    uv_timer_t bind_timer;

    struct smpp_pdu request; /* the header of its bind, from before that is judged */
    uint32_t command;        /* with which it bound; 0 before */
    struct bytes system_id;  /* these two are on the heap, to be judged again at a reload */
    struct bytes password;
    struct arena names; /* of the client's credential */
    bool revoked;       /* it is being unbound, and may ask for nothing more */

    struct smpp_submitter submitter;
    struct smpp_lookups lookups;
    struct smpp_receiver receiver;
};

/* Takes a connection that the port offers. */
void smpp_bind_accept(struct smpp_port *port, struct smpp_connection *connection,
                      struct ip_address socket_peer);

/* Follows a change of the instance's policy or of the credentials, which may revoke it. */
void smpp_bind_refresh(struct smpp_bind *bind);

/* Whether it is bound, and counts against the limits on binds. */
bool smpp_bind_is_active(const struct smpp_bind *bind);

/* smpp_bind_end, but whatever it asks from now on is refused. `reason` is for the log. */
void smpp_bind_revoke(struct smpp_bind *bind, const char *reason);

/* Answers what it was sent, awaits the answers to its receipts, and unbinds. */
void smpp_bind_end(struct smpp_bind *bind);

/* Closes it, and takes it out of its instance and its outbox now. */
void smpp_bind_drop(struct smpp_bind *bind);
