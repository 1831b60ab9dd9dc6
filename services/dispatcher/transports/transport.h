/*
 * The way to a provider. A transport offers capacity, takes submissions, and reports a classified
 * answer to each, as well as the receipts and inbound messages that the provider sends. What to
 * send, when, and how often is not its business.
 *
 * Handlers are called from the loop only, and what they are given is valid until they return. Times
 * are monotonic.
 */
#pragma once

#include "config/instance.h"
#include "protocol/protocol.h"
#include "sms/split.h"

#include <uv.h>

enum {
    PROVIDER_ID_LONGEST = 64
};

/* Sending */

/* A channel is what carries submissions: a bind, or a whole pool of HTTP connections. */
struct capacity {
    uint32_t open;       /* channels in any state; 0 once an unwanted transport has closed */
    uint32_t up;         /* those that the provider has let in */
    uint32_t submitting; /* those that are up and can carry submissions */
    uint32_t window;     /* how many submissions may await their answers */
};

/* What a suspect asks for: a connection to itself, in case it is what closes connections. */
struct isolation_request {
    bool others_wait; /* so the suspects must leave them their share of the time */
    int64_t patience; /* the longest wait for the connection to drain */
};

struct submission {
    void *tag; /* comes back with the answer */
    const struct envelope *envelope;
    const struct sms_part *part; /* NULL if the transport takes whole messages */
    int64_t lifetime;            /* what is left of its validity */
    bool wants_receipt;
    bool wants_interim_receipts;
    int64_t alone_until; /* for a suspect, nothing joins it before then; otherwise 0 */
};

struct acceptance {
    struct bytes id;      /* the provider's; may be empty */
    uint64_t correlation; /* that its receipt will have; 0 if it cannot be known */
};

enum remedy {
    REMEDY_FAIL,
    REMEDY_RETRY,   /* the same part, to the same provider */
    REMEDY_REROUTE, /* the router chooses again; a retry if a part has been accepted */
};

struct refusal {
    uint32_t status; /* the provider's, and never 0 */
    const char *reason;
    enum remedy remedy;
    bool congestion; /* the provider says that it has too much to do */
    bool counts;     /* toward maxRetries */
};

/* How a submission came to have no answer. The provider may have it all the same. */
enum loss {
    LOSS_TIMEOUT,      /* it harmed no other submission */
    LOSS_CLOSED_ALONE, /* the connection closed, with only this message in flight */
    LOSS_CLOSED,       /* it closed, perhaps on several messages */
    LOSS_ABANDONED,    /* we closed it */
};

/* Receiving */

/* Names a receipt or an inbound message that awaits our word. Only its transport reads it. */
struct delivery_key {
    uint64_t channel;
    uint32_t kind;
    uint32_t number;
};

enum delivery_verdict {
    DELIVERY_STORED,
    DELIVERY_REPEAT,  /* it was not stored, so the provider should send it again */
    DELIVERY_INVALID, /* it never will be */
};

struct transport_handlers {
    /* One of these three ends each submission. `together` counts all that are lost with it. */
    void (*accepted)(void *context, void *tag, struct acceptance acceptance);
    void (*refused)(void *context, void *tag, struct refusal refusal);
    void (*lost)(void *context, void *tag, enum loss loss, uint32_t together);

    /*
     * Each of these two is answered with `acknowledge`, now or later. They hold only what the
     * provider said: our name for it, our ids and our times are for the handler to add.
     */
    void (*receipt)(void *context, struct delivery_key key, const struct rpc_receipt *receipt);
    void (*inbound)(void *context, struct delivery_key key, struct envelope *envelope);
    /* The transport has refused one by itself. `why` is a sentence for the log. */
    void (*unreadable)(void *context, const char *why);

    /* Follows any run of the calls above, and any change of capacity. */
    void (*changed)(void *context);
};

/* All of it outlives the transport. The settings may change, and `reconfigure` follows. */
struct transport_options {
    uv_loop_t *loop;
    const char *name;
    const struct provider_settings *settings;
    const struct transport_handlers *handlers;
    void *context;
};

/* Every transport's state begins with this. */
struct transport {
    const struct transport_type *type;
};

typedef bool submission_filter(void *context, void *tag);

struct transport_type {
    /* Refuses settings that could never work. */
    bool (*validate)(const struct provider_settings *settings, struct error *error);
    /* It is not wanted at first. */
    struct transport *(*create)(const struct transport_options *options);
    /* Drops every connection. No handler runs afterwards. */
    void (*destroy)(struct transport *transport);
    void (*reconfigure)(struct transport *transport);
    /* Opens its channels, or awaits what is outstanding and closes them. */
    void (*want)(struct transport *transport, bool wanted);

    /* How messages are to be cut into parts. NULL if the provider takes them whole. */
    struct split_options (*split_options)(const struct provider_settings *settings);

    struct capacity (*capacity)(const struct transport *transport);
    /* Finds room for the next submission. If there is none, it may bring `again_at` forward. */
    bool (*find_room)(struct transport *transport, int64_t now, int64_t *again_at);
    /* Into the room that was just found. No handler runs before it returns. */
    void (*submit)(struct transport *transport, const struct submission *submission);
    bool (*is_full)(const struct transport *transport);
    /* The chosen submissions take no more room in the window. Their answers still count. */
    void (*overlook)(struct transport *transport, submission_filter *chosen, void *context);

    /*
     * The first is `find_room` for a suspect, and may begin to drain a connection. The second says
     * that no suspect waits. Both are NULL if no submission can close a connection on another.
     */
    bool (*isolate)(struct transport *transport, struct isolation_request request, int64_t now,
                    int64_t *again_at);
    void (*end_isolation)(struct transport *transport);

    /* Does nothing if the provider no longer listens for it. */
    void (*acknowledge)(struct transport *transport, struct delivery_key key,
                        enum delivery_verdict verdict);
};
