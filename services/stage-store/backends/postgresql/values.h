/* Values in PostgreSQL's binary format. A `type` is an enum sql_type. */
#pragma once

#include "backends/sql/sql.h"
#include "base/buffer.h"

#include <libpq-fe.h>

Oid value_oid(char type, bool array);

void value_append(struct buffer *out, char type, const union sql_value *value);

/* Appends an element to the array that `array` holds. An empty buffer starts one. */
void value_append_element(struct buffer *array, char type, const union sql_value *value);

/* Copies a result into the arena. ERROR_CORRUPT if its columns are not of these types. */
MUST_CHECK bool values_read(const PGresult *result, const char *types, struct arena *arena,
                            struct sql_rows *rows, struct error *error);
