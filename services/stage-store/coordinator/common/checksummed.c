#include "common/checksummed.h"

#include "base/reader.h"

static uint32_t checksum(struct bytes bytes)
{
    return (uint32_t)bytes_hash(bytes, 0);
}

struct bytes checksummed_encode(const pb_msgdesc_t *descriptor, const void *message,
                                struct buffer *scratch)
{
    buffer_clear(scratch);
    protocol_encode(descriptor, message, scratch);
    buffer_append_u32(scratch, checksum(buffer_bytes(scratch)));
    return buffer_bytes(scratch);
}

bool checksummed_decode(const pb_msgdesc_t *descriptor, struct bytes stored, void *message,
                        struct arena *arena)
{
    struct reader reader = reader_of(stored);
    struct bytes encoded = reader_bytes(&reader, stored.size - sizeof(uint32_t));
    struct error error;
    return reader_u32(&reader) == checksum(encoded) && !reader.failed &&
           protocol_decode(descriptor, encoded, message, arena, &error);
}
