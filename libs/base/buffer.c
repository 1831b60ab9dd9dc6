#include "base/buffer.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t size)
{
    ENSURE(size < SIZE_MAX / 2 - buffer->size);
    buffer->capacity = MAX(buffer->size + size, MAX(buffer->capacity * 2, 256));
    buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    ENSURE(size <= buffer->size);
    buffer->size -= size;
    if (size > 0 && buffer->size > 0)
        memmove(buffer->data, buffer->data + size, buffer->size);
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return (const char *)buffer->data;
}

void buffer_append(struct buffer *buffer, struct bytes bytes)
{
    if (bytes.size == 0)
        return;
    memcpy(buffer_reserve(buffer, bytes.size), bytes.data, bytes.size);
    buffer->size += bytes.size;
}

void buffer_append_string(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, bytes_of(text));
}

static void append_integer(struct buffer *buffer, uint64_t value, size_t size)
{
    uint8_t *out = buffer_reserve(buffer, size);
    for (size_t i = 0; i < size; i++)
        out[i] = (uint8_t)(value >> 8 * (size - 1 - i));
    buffer->size += size;
}

void buffer_append_u8(struct buffer *buffer, uint8_t value)
{
    append_integer(buffer, value, 1);
}

void buffer_append_u16(struct buffer *buffer, uint16_t value)
{
    append_integer(buffer, value, 2);
}

void buffer_append_u32(struct buffer *buffer, uint32_t value)
{
    append_integer(buffer, value, 4);
}

void buffer_append_u64(struct buffer *buffer, uint64_t value)
{
    append_integer(buffer, value, 8);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf((char *)buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        ENSURE(size >= 0);
        if ((size_t)size < room) {
            buffer->size += (size_t)size;
            return;
        }
        room = (size_t)size + 1;
    }
}

void buffer_append_hex(struct buffer *buffer, struct bytes bytes)
{
    static const uint8_t digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < bytes.size; i++) {
        buffer_append_u8(buffer, digits[bytes.data[i] >> 4]);
        buffer_append_u8(buffer, digits[bytes.data[i] & 0x0F]);
    }
}

bool buffer_append_from_hex(struct buffer *buffer, struct bytes digits)
{
    if (digits.size % 2 != 0)
        return false;
    for (size_t i = 0; i < digits.size; i += 2) {
        int high = hex_digit_value(digits.data[i]);
        int low = hex_digit_value(digits.data[i + 1]);
        if (high < 0 || low < 0)
            return false;
        buffer_append_u8(buffer, (uint8_t)(high << 4 | low));
    }
    return true;
}
