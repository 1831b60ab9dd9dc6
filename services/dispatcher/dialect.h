/* What differs between providers: how a submit_sm is filled in, and how ids and codes are read. */
#pragma once

#include "config/instance.h"
#include "dispatcher/work.h"
#include "routing/attribute.h"
#include "smpp/receipt.h"
#include "smpp/timestamp.h"

/* What the provider means by a data_coding. */
enum alphabet dialect_alphabet(const struct provider_settings *settings, uint8_t data_coding);

struct split_options dialect_split(const struct provider_settings *settings, uint16_t reference);

/* Zeroed at first, and kept from one submit to the next. Its subject must be freed. */
struct submit_storage {
    struct smpp_time validity;
    struct subject subject;
};

/* The PDU points into all of the arguments. `now` is monotonic. */
struct smpp_pdu dialect_submit(const struct provider_settings *settings, const struct work *work,
                               const struct sms_part *content, int64_t now,
                               struct submit_storage *storage);

/*
 * What pairs a receipt with its part. The first is 0 for a part whose receipt does not count, and
 * for a response without an id.
 */
uint64_t dialect_part_correlation(const struct provider_settings *settings, const struct part *part,
                                  struct bytes id);
uint64_t dialect_receipt_correlation(const struct provider_settings *settings, struct bytes id);

/* A receipt's text, with its fields in ASCII. It points into the PDU or into `storage`. */
struct bytes dialect_receipt_text(const struct provider_settings *settings,
                                  const struct smpp_pdu *pdu, struct buffer *storage);

/* The id to give dialect_receipt_correlation. */
struct bytes dialect_receipt_id(const struct provider_settings *settings,
                                const struct smpp_receipt *receipt);

/* Our code for theirs, by a map such as dlr.errcodes; theirs if the map does not have it. */
struct bytes dialect_error_code(struct pair_list map, struct bytes theirs);
