/*
 * One side of an SMPP session, for clients and servers alike, without I/O: bytes and the time go
 * in, bytes and calls of the handlers come out. smpp/connection.h puts it on a socket.
 *
 * The link frames PDUs, numbers requests and pairs them with responses. By itself it answers
 * enquire_link, unbind, and what is unknown or malformed, and probes a silent peer. Binds are
 * ordinary requests: who may do what is the owner's business.
 *
 * Every request that is sent ends in exactly one call of `response` or `lost`. Handlers may send,
 * unbind and end the link. The PDU that a handler gets is valid only during the call.
 */
#pragma once

#include "base/error.h"
#include "smpp/pdu.h"
#include "smpp/window.h"

struct smpp_link_settings {
    uint32_t window; /* our requests that may await a response; at least 1 */
    /* Above zero. A peer that sends nothing at all for this long, while asked, is dead. */
    int64_t response_timeout;
    int64_t late_timeout;     /* how much longer an overdue response is honoured; may be 0 */
    int64_t enquire_interval; /* the silence after which an idle link is probed; 0: never */
    bool enquire_when_busy;   /* probe at that interval even while the peer is heard */
    uint32_t spare_probes;    /* each gives a silent peer another probe and response_timeout */
    int64_t write_timeout;    /* for a connection: how long one write may take; 0: any time */
    uint32_t most_received;   /* for a connection: bytes in all, past which it ends; 0: any */
    uint32_t most_owed;       /* bytes of the peer's requests that may await our answer; 0: any */
    bool traced;              /* the `trace` handler is called */
};

/* All but `request` may be NULL. */
struct smpp_link_handlers {
    /* Answer each one exactly once, now or later. outbind and alert_notification do not come. */
    void (*request)(void *context, const struct smpp_pdu *request);
    /* The link has answered an unknown or malformed request itself, with `status`. */
    void (*refused)(void *context, uint32_t command, uint32_t status);
    /* Perhaps a generic_nack, whose status is never SMPP_ROK. Perhaps in the late_timeout. */
    void (*response)(void *context, void *tag, const struct smpp_pdu *response);
    /* No response will come: time ran out or the link ended. The peer may have acted on it. */
    void (*lost)(void *context, void *tag);
    /* Each whole PDU, either way, while the link is `traced`. It may only look. */
    void (*trace)(void *context, bool sent, struct bytes frame);
};

enum smpp_link_phase {
    SMPP_LINK_OPEN,
    SMPP_LINK_DRAINING,     /* we will unbind once nothing is outstanding either way */
    SMPP_LINK_UNBIND_SENT,  /* and now await the response */
    SMPP_LINK_UNBIND_ASKED, /* the peer will get its response after all that we owe it */
    SMPP_LINK_ENDED,        /* write what is in `output`, and close */
};

/* The owner may change `settings`, drains `output`, and reads `phase` and `reason`. */
struct smpp_link {
    struct smpp_link_settings settings;
    struct buffer output;
    enum smpp_link_phase phase;
    struct error reason; /* why it ended; the kind is ERROR_NONE after an orderly end */

    const struct smpp_link_handlers *handlers;
    void *context;
    struct buffer partial; /* the start of a PDU whose end has not come */
    struct smpp_window window;
    size_t owed;          /* responses that the owner has yet to give */
    size_t owed_size;     /* of their requests, counting each answer as one of average size */
    int64_t heard_at;     /* when bytes last came */
    int64_t asking_since; /* the first request since then, or NEVER */
    uint32_t probes;      /* enquire_links that have gone out since then */
    int64_t probed_at;
    uint32_t bind_sequence; /* of our bind, until it is answered */
    int64_t unbind_by;
    uint32_t unbind_sequence;
};

void smpp_link_init(struct smpp_link *link, const struct smpp_link_settings *settings,
                    const struct smpp_link_handlers *handlers, void *context, int64_t now);

/* Reports every outstanding request as lost, and releases the memory. Not from a handler. */
void smpp_link_free(struct smpp_link *link);

/* Takes any piece of the peer's stream. */
void smpp_link_receive(struct smpp_link *link, struct bytes input, int64_t now);

/* Whether `most_owed` is reached, so that the peer should not be read until we catch up. */
bool smpp_link_is_behind(const struct smpp_link *link);

/* When smpp_link_tick is next due, or NEVER. */
int64_t smpp_link_deadline(const struct smpp_link *link);
void smpp_link_tick(struct smpp_link *link, int64_t now);

/* How many requests may be sent now: none once either side has begun to unbind. */
uint32_t smpp_link_room(const struct smpp_link *link);

/* Sends a request under the next sequence number. There must be room. */
void smpp_link_request(struct smpp_link *link, const struct smpp_pdu *request, void *tag,
                       int64_t now);

/* Makes the chosen requests overdue before their time, so that they take no room. */
typedef bool smpp_request_filter(void *context, void *tag);
void smpp_link_overlook(struct smpp_link *link, smpp_request_filter *chosen, void *context);

/* Sends the response to one of the peer's requests. After the end it is dropped. */
void smpp_link_respond(struct smpp_link *link, const struct smpp_pdu *response);

/* Awaits what is outstanding either way, then unbinds. Ends by `deadline` in any case. */
void smpp_link_unbind(struct smpp_link *link, int64_t deadline);

/* Ends the link without an unbind. The first reason stays; NULL is an orderly one. */
void smpp_link_end(struct smpp_link *link, const struct error *reason);
