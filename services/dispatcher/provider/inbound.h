/*
 * One provider's inbound messages, on their way to the store.
 *
 * The provider repeats a message that we refuse, so we must not store it as well. One that is
 * refused is never offered to the store again. If the store had it already and commits it late, we
 * remember that for a while, and acknowledge the repeat without storing it.
 */
#pragma once

#include "provider/acknowledgement.h"
#include "rpc/client.h"

/* The owner zeroes it and sets the first group of fields. */
struct inbound {
    const struct provider_settings *settings;
    struct transport *transport;
    struct statistics *statistics;
    struct rpc_client *client;
    struct message_id_generator *ids;
    void (*changed)(void *context); /* from the loop: call inbound_advance */
    void *context;

    struct inbound_part *waiting;     /* each list is oldest first */
    struct inbound_part *offered;     /* in `call` */
    struct inbound_part *stored_late; /* after we had refused them */
    size_t count;                     /* in all three */
    size_t size;                      /* of their envelopes */
    struct rpc_pending *call;
    int64_t offer_at; /* monotonic */
    struct arena arena;
    struct buffer encoded;
};

void inbound_free(struct inbound *inbound);

/* Sees to the response, now or later. Call inbound_advance after the last of a read. */
void inbound_take(struct inbound *inbound, struct delivery delivery, struct envelope *envelope);

/* Refuses what is overdue and offers the rest. Returns the monotonic time of the next call. */
int64_t inbound_advance(struct inbound *inbound, int64_t now);
