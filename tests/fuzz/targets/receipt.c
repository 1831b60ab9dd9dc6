/* A receipt's text, a NUL, and its TLVs: one that we pass on keeps its state. */
#include "fuzz.h"

#include "smpp/provider_id.h"
#include "smpp/receipt.h"

static void check_id(struct bytes id)
{
    struct smpp_normal_id storage;
    for (enum smpp_id_base base = SMPP_ID_OPAQUE; base <= SMPP_ID_HEX; base++)
        ENSURE(smpp_id_normalize(id, base, &storage).size <= SMPP_MESSAGE_ID_LONGEST);
}

void fuzz(struct bytes input, struct arena *arena)
{
    (void)arena;
    struct reader reader = reader_of(input);
    struct smpp_pdu pdu = {.command = SMPP_DELIVER_SM, .short_message = fuzz_take_string(&reader)};
    pdu.tlvs = reader.rest;
    struct smpp_receipt receipt, passed_on;
    if (!smpp_receipt_parse(&pdu, &receipt))
        return;
    ENSURE(receipt.id.size > 0);
    check_id(receipt.id);
    if (receipt.state == SMPP_STATE_NONE)
        return; /* a word that we do not know is no state to keep */

    struct buffer storage = {0};
    receipt.id = BYTES("ours");
    pdu = smpp_receipt_pdu(&receipt, &storage);
    ENSURE(smpp_pdu_is_receipt(&pdu) && smpp_receipt_parse(&pdu, &passed_on));
    ENSURE(bytes_is(passed_on.id, "ours") && passed_on.state == receipt.state);
    buffer_free(&storage);
}
