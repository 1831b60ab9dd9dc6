/* What differs between providers: how a submit_sm is filled in, and how ids and codes are read. */
#pragma once

#include "routing/attribute.h"
#include "smpp/receipt.h"
#include "smpp/timestamp.h"
#include "transports/transport.h"

/* What the provider means by a data_coding. */
enum alphabet dialect_alphabet(const struct provider_settings *settings, uint8_t data_coding);

struct split_options dialect_split(const struct provider_settings *settings);

/* Zeroed at first, and kept from one submit to the next. Its subject must be freed. */
struct submit_storage {
    struct smpp_time validity;
    struct subject subject;
};

/* The PDU points into all of the arguments. */
struct smpp_pdu dialect_submit(const struct provider_settings *settings,
                               const struct submission *submission, struct submit_storage *storage);

/* What pairs a receipt with its part. The first is 0 for a response without an id. */
uint64_t dialect_response_correlation(const struct provider_settings *settings, struct bytes id);
uint64_t dialect_receipt_correlation(const struct provider_settings *settings, struct bytes id);

/* A receipt's text, with its fields in ASCII. It points into the PDU or into `storage`. */
struct bytes dialect_receipt_text(const struct provider_settings *settings,
                                  const struct smpp_pdu *pdu, struct buffer *storage);

/* The id to give dialect_receipt_correlation. */
struct bytes dialect_receipt_id(const struct provider_settings *settings,
                                const struct smpp_receipt *receipt);
