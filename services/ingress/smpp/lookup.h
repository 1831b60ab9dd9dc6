/* query_sm and cancel_sm. A login finds only its own messages, by the id of any of their parts. */
#pragma once

#include "ingress/admission/login_state.h"
#include "ingress/smpp/client.h"

/* One client's look-ups. */
struct smpp_lookups {
    struct smpp_client *client;
    struct rpc_client *store;
    struct login_states *logins;
    struct smpp_lookup *waiting; /* for the store */
    uint32_t count;
};

/* Answers the request, now or when the store has. */
void smpp_lookup(struct smpp_lookups *lookups, const struct smpp_pdu *request);

/* The client is going: nothing more is answered. */
void smpp_lookup_forget(struct smpp_lookups *lookups);
