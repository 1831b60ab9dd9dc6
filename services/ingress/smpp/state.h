/*
 * What the parts of the SMPP server share. A server has instances, an instance has ports and binds,
 * and the receiving binds of one login, whatever their instances, share an outbox.
 */
#pragma once

#include "base/bucket.h"
#include "ingress/smpp/certificate.h"
#include "ingress/smpp/charset.h"
#include "ingress/smpp/server.h"
#include "smpp/listener.h"

/* How long an unbind waits for what is outstanding: longer than an admission can take. */
enum {
    UNBIND_TIMEOUT = 6000
};

/* An instance's part of one configuration. */
struct smpp_policy {
    struct arena arena;
    const char *name;
    struct server_settings settings;
    struct pattern *destinations; /* NULL: any */
    struct client_charsets charsets;
    struct certificate certificate;
    bool paused; /* receipts wait */
};

struct smpp_instance {
    struct smpp_instance *prev, *next;
    struct smpp_server *server;
    struct smpp_policy policy;
    bool retired; /* it has no ports, and ends with its last bind */
    struct smpp_bind *binds;

    uint64_t refused_binds;
    uint64_t accepted_submissions;
    uint64_t refused_submissions;
    uint64_t delivered_receipts;
    uint64_t failed_receipts;
};

/* A listening socket. It passes to whichever instance a reload gives its address to. */
struct smpp_port {
    struct smpp_port *prev, *next;
    struct smpp_instance *instance;
    enum listener_kind kind; /* which of the instance's listeners it is */
    struct smpp_listener *listener;
};

/* A client's connection, before its bind too. */
struct smpp_bind {
    struct smpp_bind *prev, *next;
    struct smpp_instance *instance; /* NULL once dropped, until the connection reports its end */
    struct smpp_port *port;         /* NULL once that has closed */
    struct smpp_connection *connection;
    struct ip_address socket_peer; /* which is a proxy's on a port for one */
    uv_timer_t bind_timer;

    struct smpp_pdu request; /* the header of its bind, from before that is judged */
    uint32_t command;        /* with which it bound; 0 before */
    bool takes_tlvs;
    struct bytes system_id; /* these two are on the heap, to be judged again at a reload */
    struct bytes password;
    struct credential credential; /* a copy, as its answers outlive the removal of its login */
    struct arena names;           /* of the credential */
    bool revoked;                 /* it is being unbound, and may ask for nothing more */

    struct smpp_lookup *lookups;
    uint32_t lookup_count;

    double most_rate;
    struct bucket bucket;

    struct smpp_outbox *outbox; /* NULL unless it receives */
    struct smpp_bind *prev_receiver, *next_receiver;
};

struct smpp_server {
    struct smpp_server_options options;
    const struct credentials *credentials;
    struct smpp_instance *instances;
    struct smpp_port *ports;
    struct smpp_outbox *outboxes;

    struct arena arena; /* for one submission */
    struct buffer text; /* for one receipt */

    void (*stopped)(void *context); /* set while stopping */
    void *stopped_context;
    uv_timer_t stop_timer;
};

/* A bind or an outbox has gone: frees what was waiting for that, and goes on with a stop. */
void smpp_server_tidy(struct smpp_server *server);
