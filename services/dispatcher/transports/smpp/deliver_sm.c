#include "smpp-transport/deliver_sm.h"

#include "smpp-transport/dialect.h"
#include "sms/udh.h"

void delivery_storage_free(struct delivery_storage *storage)
{
    arena_free(&storage->arena);
    buffer_free(&storage->text);
}

/*
 * An intermediate notification tells of one attempt, whatever word it uses. A word that we do not
 * know may mean anything, so the message goes on waiting for one that we do.
 */
static bool is_final(const struct provider_settings *settings, const struct smpp_pdu *pdu,
                     enum smpp_state state)
{
    if (state == SMPP_STATE_NONE)
        return false;
    if (state == SMPP_STATE_ACCEPTED)
        return settings->accepted_is_final;
    bool intermediate = (pdu->esm_class & SMPP_ESM_TYPE_MASK) == SMPP_ESM_INTERMEDIATE;
    return state == SMPP_STATE_DELIVERED || (state != SMPP_STATE_ENROUTE && !intermediate);
}

static enum rpc_state state_to_report(enum smpp_state state, bool final)
{
    if (state == SMPP_STATE_NONE)
        return RPC_STATE_UNKNOWN;
    return final && state == SMPP_STATE_ACCEPTED ? RPC_STATE_DELIVERED : (enum rpc_state)state;
}

static struct bytes error_of(const struct smpp_receipt *receipt, struct arena *arena)
{
    struct bytes network = receipt->network_error;
    if (receipt->error.size > 0 || network.size != 3)
        return receipt->error;
    arena_reset(arena);
    return bytes_of(arena_format(arena, "%03d", network.data[1] << 8 | network.data[2]));
}

bool deliver_sm_read_receipt(const struct provider_settings *settings,
                             const struct smpp_pdu *request, struct delivery_storage *storage,
                             struct rpc_receipt *read)
{
    struct smpp_pdu pdu = *request;
    pdu.short_message = dialect_receipt_text(settings, request, &storage->text);
    struct smpp_receipt receipt;
    if (!smpp_receipt_parse(&pdu, &receipt))
        return false;
    struct bytes id = dialect_receipt_id(settings, &receipt);
    bool final = is_final(settings, &pdu, receipt.state);
    *read = (struct rpc_receipt){
        .correlation = dialect_receipt_correlation(settings, id),
        .provider_id = id,
        .state = state_to_report(receipt.state, final),
        .final = final,
        .error = error_of(&receipt, &storage->arena),
        .text = pdu.short_message,
        .from = pdu.source.text,
        .to = pdu.destination.text,
    };
    return true;
}

static struct address address_of(struct smpp_address address)
{
    return (struct address){address.text, address.ton, address.npi, .typed = true};
}

/* SMPP_ROK if it is within the limits of a message. */
static uint32_t judge(const struct envelope *envelope)
{
    if (envelope->from.text.size > ADDRESS_LONGEST)
        return SMPP_RINVSRCADR;
    if (envelope->to.text.size > ADDRESS_LONGEST)
        return SMPP_RINVDSTADR;
    size_t parts;
    struct error error;
    bool too_long = envelope->body.size > SMPP_SHORT_MESSAGE_LONGEST &&
                    !sms_count_parts(envelope, &parts, &error);
    return too_long ? SMPP_RINVMSGLEN : SMPP_ROK;
}

uint32_t deliver_sm_read_inbound(const struct provider_settings *settings,
                                 const struct smpp_pdu *request, struct delivery_storage *storage,
                                 struct envelope *envelope)
{
    *envelope = (struct envelope){
        .from = address_of(request->source),
        .to = address_of(request->destination),
        .protocol_id = request->protocol_id,
        .service_type = request->service_type,
    };
    struct sms_part part = {request->esm_class, request->data_coding, request->short_message,
                            request->tlvs};
    arena_reset(&storage->arena);
    struct error error;
    if (!sms_part_read(&part, ALPHABET_GSM, &storage->arena, envelope, &error)) {
        /* No repeat would be better, so its octets are posted as they came instead of lost. */
        part = (struct sms_part){.data_coding = request->data_coding,
                                 .short_message = smpp_pdu_user_data(request)};
        ENSURE(sms_part_read(&part, ALPHABET_GSM, &storage->arena, envelope, &error));
    }
    if (!udh_shifts_alphabet(envelope->udh))
        envelope->alphabet = (uint8_t)dialect_alphabet(settings, request->data_coding);
    return judge(envelope);
}
