/* A message's id: a UUIDv7 (RFC 9562), so ids sort by the time of acceptance. */
#pragma once

#include "base/bytes.h"

struct message_id {
    uint8_t bytes[16];
};

struct message_id_text {
    char text[37];
};

/* Makes ids that rise strictly, even if the clock steps back. Start from a zeroed struct. */
struct message_id_generator {
    uint64_t last_rank;
    uint64_t entropy[64]; /* drawn from the kernel in bulk, as an id must not be guessable */
    size_t entropy_left;
};

struct message_id message_id_next(struct message_id_generator *generator, int64_t now);

/* The first 64 bits: the time, the version and a counter. */
uint64_t message_id_rank(struct message_id id);

int64_t message_id_time(struct message_id id);

/* Sorts before every id made at `time`, and after every earlier one. */
struct message_id message_id_first_at(int64_t time);

static inline struct bytes message_id_bytes(const struct message_id *id)
{
    return bytes_at(id->bytes, sizeof(id->bytes));
}

static inline int message_id_compare(struct message_id a, struct message_id b)
{
    uint64_t rank_a = message_id_rank(a), rank_b = message_id_rank(b);
    return rank_a != rank_b ? COMPARE(rank_a, rank_b) : memcmp(a.bytes, b.bytes, sizeof(a.bytes));
}

static inline bool message_id_equal(struct message_id a, struct message_id b)
{
    return memcmp(a.bytes, b.bytes, sizeof(a.bytes)) == 0;
}

/* Ids that were made in a row hash to a row, so a batch finds its buckets in a few cache lines. */
static inline unsigned message_id_hash(const void *id)
{
    uint64_t rank = message_id_rank(*(const struct message_id *)id);
    return (unsigned)(((rank >> 16) * UINT64_C(0x9E3779B97F4A7C15) >> 32) + rank);
}

/* uthash's HASH_FIND and HASH_ADD, with that hash, for a key that is an id or begins with one. */
#define HASH_FIND_ID(table, key, found) \
    HASH_FIND_BYHASHVALUE(hh, table, &(key), sizeof(key), message_id_hash(&(key)), found)
#define HASH_ADD_ID(table, field, element)                           \
    HASH_ADD_BYHASHVALUE(hh, table, field, sizeof((element)->field), \
                         message_id_hash(&(element)->field), element)

/* False unless `bytes` are 16. */
MUST_CHECK bool message_id_from_bytes(struct bytes bytes, struct message_id *id);

/* The 36-character form: written in lower case, read in either. */
struct message_id_text message_id_format(struct message_id id);
MUST_CHECK bool message_id_parse(struct bytes text, struct message_id *id);
