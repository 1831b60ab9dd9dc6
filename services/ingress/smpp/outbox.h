/*
 * The receipts of one login, on their way from the store to its receiving binds.
 *
 * Nothing is queued here: an outbox claims only as many as its binds have room for. A receipt is
 * done when a client answers it with success, and otherwise the store offers it again later. Each
 * outbox has a session of its own, so that the store takes back its claims when the last bind goes.
 */
#pragma once

#include "ingress/smpp/client.h"
#include "rpc/client.h"

/* Every login's outbox. The owner fills in the first four fields, and zeroes the rest. */
struct smpp_outboxes {
    struct rpc_client *store;
    const char *holder;
    void (*ended)(void *context); /* an outbox has gone, having settled all that it claimed */
    void *context;

    struct smpp_outbox *list;
    struct buffer text; /* for one receipt */
};

/* A client's place in its login's outbox, which that login's binds to every instance share. */
struct smpp_receiver {
    struct smpp_receiver *prev, *next;
    struct smpp_client *client;
    struct smpp_outbox *outbox; /* NULL unless it has joined */
};

/* The tag of a deliver_sm that awaits its response. */
struct smpp_delivery;

/* The login's outbox is made if need be. */
void smpp_outbox_join(struct smpp_outboxes *outboxes, struct smpp_receiver *receiver);

/* This and the next two also take a receiver that has not joined. */
void smpp_outbox_leave(struct smpp_receiver *receiver);

/* Asks the store for more, if there is room and it has not been asked already. */
void smpp_outbox_ask(const struct smpp_receiver *receiver);

/* Frees the delivery. */
void smpp_outbox_settle(const struct smpp_receiver *receiver, struct smpp_delivery *delivery,
                        bool acknowledged);

/* Once every receiver has left. What was not settled is sent again, by whoever claims it next. */
void smpp_outboxes_free(struct smpp_outboxes *outboxes);
