/* The values that statements take and give. There are no NULLs: unset bytes are stored as empty. */
#pragma once

#include "message/id.h"

/* Each is a character, so that the types of a row are a string. */
enum sql_type {
    SQL_ID = 'd',      /* a message id */
    SQL_INTEGER = 'i', /* 64 bits */
    SQL_SMALL = 's',   /* 32 bits, unsigned */
    SQL_FLAG = 'f',
    SQL_BYTES = 'b',
};

/* The column's type says which member counts. */
union sql_value {
    int64_t integer; /* also a small integer or a flag */
    struct message_id id;
    struct bytes bytes;
};

/* Row after row, each as wide as its statement's parameters or results. */
struct sql_rows {
    union sql_value *values;
    size_t count;
};

static inline int sql_value_compare(char type, const union sql_value *a, const union sql_value *b)
{
    if (type == SQL_ID)
        return message_id_compare(a->id, b->id);
    return type == SQL_BYTES ? bytes_compare(a->bytes, b->bytes) : COMPARE(a->integer, b->integer);
}

/* An integer's are in this machine's order, so they serve only for a hash. */
static inline struct bytes sql_value_bytes(char type, const union sql_value *value)
{
    if (type == SQL_ID)
        return message_id_bytes(&value->id);
    return type == SQL_BYTES ? value->bytes : bytes_at(&value->integer, sizeof(value->integer));
}
