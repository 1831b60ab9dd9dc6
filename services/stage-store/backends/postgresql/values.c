#include "backends/postgresql/values.h"

#include "base/reader.h"

#include <arpa/inet.h>

/* An array's header: dimensions, whether it has NULLs, element type, length and lower bound. */
enum {
    ARRAY_LENGTH_OFFSET = 12
};

/* These numbers are fixed in the server's catalogue. It has no unsigned types, so all are wide. */
Oid value_oid(char type, bool array)
{
    switch (type) {
    case SQL_ID:
        return array ? 2951 : 2950; /* uuid */
    case SQL_FLAG:
        return array ? 1000 : 16; /* boolean */
    case SQL_BYTES:
        return array ? 1001 : 17; /* bytea */
    default:
        return array ? 1016 : 20; /* bigint */
    }
}

void value_append(struct buffer *out, char type, const union sql_value *value)
{
    if (type == SQL_ID)
        buffer_append(out, message_id_bytes(&value->id));
    else if (type == SQL_FLAG)
        buffer_append_u8(out, value->integer != 0);
    else if (type == SQL_BYTES)
        buffer_append(out, value->bytes);
    else
        buffer_append_u64(out, (uint64_t)value->integer);
}

static void add_to_u32(struct buffer *buffer, size_t offset, size_t amount)
{
    uint32_t number;
    memcpy(&number, buffer->data + offset, sizeof(number));
    number = htonl(ntohl(number) + (uint32_t)amount);
    memcpy(buffer->data + offset, &number, sizeof(number));
}

void value_append_element(struct buffer *array, char type, const union sql_value *value)
{
    if (array->size == 0) {
        const uint32_t header[] = {htonl(1), 0, htonl(value_oid(type, false)), 0, htonl(1)};
        buffer_append(array, bytes_at(header, sizeof(header)));
    }
    add_to_u32(array, ARRAY_LENGTH_OFFSET, 1);

    buffer_append_u32(array, 0);
    size_t start = array->size;
    value_append(array, type, value);
    add_to_u32(array, start - sizeof(uint32_t), array->size - start);
}

static bool read_value(struct bytes field, char type, struct arena *arena, union sql_value *value)
{
    if (type == SQL_ID)
        return message_id_from_bytes(field, &value->id);
    struct reader reader = reader_of(field);
    if (type == SQL_BYTES)
        value->bytes = arena_copy(arena, field);
    else
        value->integer = type == SQL_FLAG ? reader_u8(&reader) : (int64_t)reader_u64(&reader);
    return !reader.failed;
}

bool values_read(const PGresult *result, const char *types, struct arena *arena,
                 struct sql_rows *rows, struct error *error)
{
    int width = (int)strlen(types), count = PQntuples(result);
    bool valid = PQnfields(result) == width;
    for (int column = 0; valid && column < width; column++)
        valid = PQftype(result, column) == value_oid(types[column], false);

    union sql_value *value = ARENA_NEW(arena, union sql_value, (size_t)count * (size_t)width);
    *rows = (struct sql_rows){value, (size_t)count};
    for (int row = 0; valid && row < count; row++) {
        for (int column = 0; valid && column < width; column++) {
            struct bytes field =
                bytes_at(PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column));
            valid = read_value(field, types[column], arena, value++);
        }
    }
    return valid || FAIL(error, ERROR_CORRUPT,
                         "a column of the PostgreSQL schema is not of the type that Sendium made");
}
