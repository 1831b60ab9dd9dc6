/* From an event in the outbox to the deliver_sm that tells a client of it. */
#pragma once

#include "ingress/smpp/client.h"
#include "protocol/protocol.h"

/* The PDU points into the event and `storage`. Fails if the event's envelope is damaged. */
MUST_CHECK bool smpp_deliver_pdu(const struct rpc_event *event, const struct smpp_client *client,
                                 struct buffer *storage, struct smpp_pdu *pdu, struct error *error);
