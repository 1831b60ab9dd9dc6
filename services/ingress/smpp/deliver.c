#include "ingress/smpp/deliver.h"

#include "smpp/receipt.h"

#include <stdio.h>

static enum smpp_state state_of(const struct rpc_event *event)
{
    if (event->state != RPC_STATE_NONE)
        return (enum smpp_state)event->state;
    switch (event->kind) {
    case RECEIPT_DELIVERED:
        return SMPP_STATE_DELIVERED;
    case RECEIPT_INTERIM:
    case RECEIPT_SUBMITTED:
        return SMPP_STATE_ENROUTE;
    case RECEIPT_REJECTED:
        return SMPP_STATE_REJECTED;
    case RECEIPT_EXPIRED:
        return SMPP_STATE_EXPIRED;
    default:
        return SMPP_STATE_UNDELIVERABLE;
    }
}

static struct smpp_address wire_address(struct address address)
{
    return (struct smpp_address){address.text, address.ton, address.npi};
}

bool smpp_deliver_pdu(const struct rpc_event *event, const struct smpp_client *client,
                      struct buffer *storage, struct smpp_pdu *pdu, struct error *error)
{
    struct envelope envelope;
    if (!envelope_decode(event->envelope, &envelope, error))
        return false;

    struct message_id_text id = message_id_format(event->message_id);
    struct smpp_receipt receipt = {
        .id = bytes_of(id.text),
        .state = state_of(event),
        .error = event->error,
        .text = BYTES("DLR"),
        .submitted_at = envelope.accepted_at,
        .done_at = event->occurred_at,
    };
    char status[sizeof("4294967295")];
    if (receipt.error.size == 0 && event->status != SMPP_ROK) {
        snprintf(status, sizeof(status), "%03u", event->status);
        receipt.error = bytes_of(status);
    }
    *pdu = smpp_receipt_pdu(&receipt, storage);
    pdu->esm_class = event->kind & RECEIPT_ANY_FINAL ? SMPP_ESM_RECEIPT : SMPP_ESM_INTERMEDIATE;
    if (!client->takes_tlvs)
        pdu->tlvs = (struct bytes){0};

    bool reversed = client->instance->policy.settings.reverse_receipt_addresses;
    pdu->source = wire_address(reversed ? envelope.from : envelope.to);
    pdu->destination = wire_address(reversed ? envelope.to : envelope.from);
    return true;
}
