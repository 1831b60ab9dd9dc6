#include "base/reader.h"

struct bytes reader_bytes(struct reader *reader, size_t size)
{
    if (size > reader->rest.size) {
        *reader = (struct reader){.failed = true};
        return BYTES("");
    }
    struct bytes taken = bytes_at(reader->rest.data, size);
    reader->rest = bytes_skip(reader->rest, size);
    return taken;
}

static uint64_t read_integer(struct reader *reader, size_t size)
{
    struct bytes taken = reader_bytes(reader, size);
    uint64_t value = 0;
    for (size_t i = 0; i < taken.size; i++)
        value = value << 8 | taken.data[i];
    return value;
}

uint8_t reader_u8(struct reader *reader)
{
    return (uint8_t)read_integer(reader, 1);
}

uint16_t reader_u16(struct reader *reader)
{
    return (uint16_t)read_integer(reader, 2);
}

uint32_t reader_u32(struct reader *reader)
{
    return (uint32_t)read_integer(reader, 4);
}

uint64_t reader_u64(struct reader *reader)
{
    return read_integer(reader, 8);
}
