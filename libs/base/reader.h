/*
 * The bounds-checked reader that every binary parser uses. Integers are big-endian.
 *
 * Reading past the end yields zero or empty bytes and sets `failed`, which stays set, so a parser
 * reads all of its fields and checks once.
 */
#pragma once

#include "base/bytes.h"

struct reader {
    struct bytes rest; /* what has not been read */
    bool failed;
};

static inline struct reader reader_of(struct bytes bytes)
{
    return (struct reader){.rest = bytes};
}

struct bytes reader_bytes(struct reader *reader, size_t size);
uint8_t reader_u8(struct reader *reader);
uint16_t reader_u16(struct reader *reader);
uint32_t reader_u32(struct reader *reader);
uint64_t reader_u64(struct reader *reader);
