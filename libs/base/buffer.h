/*
 * A growable run of bytes. A zeroed struct is an empty buffer. Appending may move the data, which
 * invalidates earlier views. Integers are written big-endian.
 */
#pragma once

#include "base/bytes.h"

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

void buffer_free(struct buffer *buffer);

/* Never unset, even when empty. */
static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return buffer->data ? bytes_at(buffer->data, buffer->size) : BYTES("");
}

/* Empties the buffer and keeps its memory. */
static inline void buffer_clear(struct buffer *buffer)
{
    buffer->size = 0;
}

/* The rare half of buffer_reserve. */
void buffer_grow(struct buffer *buffer, size_t size);

/* Makes room for `size` more bytes and returns where they go. The caller adds to `size`. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (buffer->data == NULL || size > buffer->capacity - buffer->size)
        buffer_grow(buffer, size);
    return buffer->data + buffer->size;
}

/* Drops the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* The content with a NUL after it, which `size` does not count. */
const char *buffer_string(struct buffer *buffer);

void buffer_append(struct buffer *buffer, struct bytes bytes);
void buffer_append_string(struct buffer *buffer, const char *text);
void buffer_append_u8(struct buffer *buffer, uint8_t value);
void buffer_append_u16(struct buffer *buffer, uint16_t value);
void buffer_append_u32(struct buffer *buffer, uint32_t value);
void buffer_append_u64(struct buffer *buffer, uint64_t value);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Two upper-case digits for each byte, and back. False if `digits` are not pairs of hex digits. */
void buffer_append_hex(struct buffer *buffer, struct bytes bytes);
MUST_CHECK bool buffer_append_from_hex(struct buffer *buffer, struct bytes digits);
