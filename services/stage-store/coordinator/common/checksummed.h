/* The stored form of statuses, unmatched receipts and outbox items: protobuf, then a checksum. */
#pragma once

#include "protocol/method.h"

/* The result is in `scratch`, until its next use. */
struct bytes checksummed_encode(const pb_msgdesc_t *descriptor, const void *message,
                                struct buffer *scratch);

/* As protocol_decode. False if the bytes are damaged. */
MUST_CHECK bool checksummed_decode(const pb_msgdesc_t *descriptor, struct bytes stored,
                                   void *message, struct arena *arena);
