#include "message/id.h"

#include "base/random.h"

#include <endian.h>

enum {
    TIME_SHIFT = 16,
    VERSION_BITS = 0x7000,
    COUNTER_MASK = 0x0FFF,
    TEXT_SIZE = 36,
};

static struct message_id from_halves(uint64_t high, uint64_t low)
{
    struct message_id id;
    uint64_t halves[] = {htobe64(high), htobe64(low)};
    memcpy(id.bytes, halves, sizeof(halves));
    return id;
}

struct message_id message_id_next(struct message_id_generator *generator, int64_t now)
{
    uint64_t rank = (uint64_t)now << TIME_SHIFT | VERSION_BITS;
    if (rank <= generator->last_rank) {
        rank = generator->last_rank + 1;
        /* A full counter borrows the next millisecond. */
        if ((rank & COUNTER_MASK) == 0)
            rank = ((rank >> TIME_SHIFT) + 1) << TIME_SHIFT | VERSION_BITS;
    }
    generator->last_rank = rank;

    if (generator->entropy_left == 0) {
        random_secret(generator->entropy, sizeof(generator->entropy));
        generator->entropy_left = COUNT_OF(generator->entropy);
    }
    uint64_t variant = UINT64_C(1) << 63;
    return from_halves(rank, variant | generator->entropy[--generator->entropy_left] >> 2);
}

uint64_t message_id_rank(struct message_id id)
{
    uint64_t rank;
    memcpy(&rank, id.bytes, sizeof(rank));
    return be64toh(rank);
}

int64_t message_id_time(struct message_id id)
{
    return (int64_t)(message_id_rank(id) >> TIME_SHIFT);
}

struct message_id message_id_first_at(int64_t time)
{
    return from_halves((uint64_t)MAX(time, 0) << TIME_SHIFT, 0);
}

bool message_id_from_bytes(struct bytes bytes, struct message_id *id)
{
    if (bytes.size != sizeof(id->bytes))
        return false;
    memcpy(id->bytes, bytes.data, bytes.size);
    return true;
}

static bool dash_precedes(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

struct message_id_text message_id_format(struct message_id id)
{
    static const char digits[] = "0123456789abcdef";
    struct message_id_text result;
    char *out = result.text;
    for (size_t i = 0; i < sizeof(id.bytes); i++) {
        if (dash_precedes(i))
            *out++ = '-';
        *out++ = digits[id.bytes[i] >> 4];
        *out++ = digits[id.bytes[i] & 0x0F];
    }
    *out = '\0';
    return result;
}

bool message_id_parse(struct bytes text, struct message_id *id)
{
    if (text.size != TEXT_SIZE)
        return false;
    const uint8_t *in = text.data;
    for (size_t i = 0; i < sizeof(id->bytes); i++) {
        if (dash_precedes(i) && *in++ != '-')
            return false;
        int high = hex_digit_value(*in++);
        int low = hex_digit_value(*in++);
        if (high < 0 || low < 0)
            return false;
        id->bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}
