/*
 * Delivery receipts, as they travel in deliver_sm and data_sm. The text is a convention rather
 * than a standard, so parsing needs only an id and a state, ignores the case of keys, and prefers
 * the TLVs where they are present.
 */
#pragma once

#include "smpp/pdu.h"

struct smpp_receipt {
    struct bytes id;
    struct bytes text_id;  /* "id:", even where a TLV has given `id` */
    enum smpp_state state; /* SMPP_STATE_NONE for a word or number that we do not know */
    struct bytes stat;     /* the peer's own word for the state; unset if it sent only the TLV */
    struct bytes error;    /* "err:" as it came, which need not be a number; unset if absent */
    struct bytes network_error; /* the network_error_code TLV: a type and a 16-bit code */
    struct bytes text;          /* what follows "text:" */
    int64_t submitted_at;       /* read as UTC, for lack of a zone; 0 if absent or unreadable */
    int64_t done_at;
};

/*
 * Whether a deliver_sm or data_sm reports on a message. Its esm_class or its TLVs must say so: a
 * text alone could have been typed on a phone.
 */
bool smpp_pdu_is_receipt(const struct smpp_pdu *pdu);

/* The result points into the PDU's bytes. False if there is no id or no state. */
MUST_CHECK bool smpp_receipt_parse(const struct smpp_pdu *pdu, struct smpp_receipt *receipt);

/* Appends the conventional text. An empty `stat` is the state's word; an empty `error` is 000. */
void smpp_receipt_format(const struct smpp_receipt *receipt, struct buffer *text);

/*
 * A deliver_sm that carries the receipt both as text and as TLVs, for the caller to address. It
 * points into `storage`, whose content is replaced.
 */
struct smpp_pdu smpp_receipt_pdu(const struct smpp_receipt *receipt, struct buffer *storage);

/* The state as in "stat:", such as "DELIVRD", and back from that or a vendor's variant of it. */
const char *smpp_state_word(enum smpp_state state);
enum smpp_state smpp_state_from_word(struct bytes word);
