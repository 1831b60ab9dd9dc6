/* Reads a deliver_sm or data_sm as a receipt or as an inbound message. */
#pragma once

#include "smpp/receipt.h"
#include "transports/transport.h"

/* Zeroed at first. What is read points into it and into the PDU, until the next read. */
struct delivery_storage {
    struct arena arena;
    struct buffer text;
};

void delivery_storage_free(struct delivery_storage *storage);

/* False if it has no id or no state. */
bool deliver_sm_read_receipt(const struct provider_settings *settings,
                             const struct smpp_pdu *request, struct delivery_storage *storage,
                             struct rpc_receipt *read);

/* Returns SMPP_ROK, or the status with which to refuse it. */
uint32_t deliver_sm_read_inbound(const struct provider_settings *settings,
                                 const struct smpp_pdu *request, struct delivery_storage *storage,
                                 struct envelope *envelope);
