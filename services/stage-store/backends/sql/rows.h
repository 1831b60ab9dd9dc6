/*
 * How the stage interfaces of this folder write and read rows: through the journal, and not at all
 * once the transaction has failed.
 */
#pragma once

#include "backends/receipts.h"
#include "backends/sql/sql.h"
#include "backends/sql/tables.h"

/* clang-format off */
#define ID(value) {.id = (value)}
#define NUMBER(value) {.integer = (int64_t)(value)}
#define DATA(value) {.bytes = (value)}
#define ROW(...) ((union sql_value[]){__VA_ARGS__})

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name being declared. */
#define EACH_RESULT(row, result)                                                     \
    for (const union sql_value *row = (result).rows.values; (result).rows.count > 0; \
         (result).rows.count--, row += (result).width)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

struct result {
    struct sql_rows rows;
    size_t width;
};

void rows_write(struct backend *backend, enum sql_statement statement, const union sql_value *row);

struct result rows_list(struct backend *backend, enum sql_statement statement, union sql_value *row,
                        struct arena *arena);

/* `keys` are `count` values of the statement's one parameter, each `key_size` bytes long. */
struct result rows_look_up(struct backend *backend, enum sql_statement statement, const void *keys,
                           size_t key_size, size_t count, struct arena *arena);
struct result rows_look_up_ranges(struct backend *backend, enum sql_statement statement,
                                  struct key_ranges ranges, struct arena *arena);
struct result rows_look_up_ids(struct backend *backend, enum sql_statement statement,
                               struct message_ids ids, struct arena *arena);
