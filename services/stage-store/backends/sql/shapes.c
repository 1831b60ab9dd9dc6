/* Turns the declarations of tables.h and statements.h into the layouts and shapes of sql.h. */
#include "backends/routed_work.h"
#include "backends/sql/sql.h"
#include "backends/sql/tables.h"

/* clang-format off */
#define JOURNALLED true
#define DIRECT false
#define COLUMN(constant, name, type, role) {name, SQL_##type, ROLE_##role},
#define LAYOUT(table, name, path, ...) [TABLE_##table] = {name, path, {__VA_ARGS__}},
const struct sql_layout sql_layouts[TABLE_COUNT] = {SQL_TABLES(LAYOUT, COLUMN)};

#define COLUMNS(...) {{__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})}
#define SHAPE(statement, its_table, its_kind, ...) \
    {.name = #statement, .table = TABLE_##its_table, .kind = SQL_##its_kind, __VA_ARGS__},
static struct sql_shape shapes[SQL_STATEMENT_COUNT] = {SQL_STATEMENTS(SHAPE)};
/* clang-format on */

const struct sql_shape *const sql_shapes = shapes;

static struct sql_columns columns_up_to(const struct sql_layout *layout, enum sql_role last)
{
    struct sql_columns columns = {0};
    for (uint8_t i = 0; layout->columns[i].name != NULL; i++) {
        ENSURE(i == 0 || layout->columns[i - 1].role <= layout->columns[i].role);
        if (layout->columns[i].role <= last)
            columns.items[columns.count++] = i;
    }
    return columns;
}

static void add_parameter(struct sql_shape *shape, char type)
{
    ENSURE(shape->parameter_count < SQL_MOST_COLUMNS);
    shape->parameters[shape->parameter_count++] = type;
}

static void add_parameters(struct sql_shape *shape, struct sql_columns columns)
{
    EACH(column, columns)
        add_parameter(shape, sql_layouts[shape->table].columns[*column].type);
}

static void complete_write(struct sql_shape *shape, const struct sql_layout *layout)
{
    shape->written = columns_up_to(layout, shape->kind == SQL_DELETE   ? ROLE_KEY
                                           : shape->kind == SQL_UPDATE ? ROLE_VALUE
                                                                       : ROLE_FIXED);
    add_parameters(shape, shape->written);
}

static void complete_read(struct sql_shape *shape, const struct sql_layout *layout)
{
    if (shape->selected.count == 0)
        shape->selected = columns_up_to(layout, ROLE_FIXED);
    for (size_t i = 0; i < shape->selected.count; i++)
        shape->results[i] = layout->columns[shape->selected.items[i]].type;

    if (shape->kind == SQL_LOOKUP && !shape->ranged) {
        add_parameter(shape, layout->columns[0].type);
        return;
    }
    char leading = layout->columns[shape->order.items[0]].type;
    add_parameters(shape, shape->lane);
    if (shape->ranged)
        add_parameter(shape, leading); /* the first value */
    else if (!shape->from_start)
        add_parameters(shape, shape->order);
    if (shape->ranged || shape->bounded)
        add_parameter(shape, leading); /* the last value */
    add_parameter(shape, SQL_INTEGER); /* the limit */
}

/* It runs before main and before any other constructor. The shapes never change afterwards. */
__attribute__((constructor(101))) static void complete_shapes(void)
{
    for (struct sql_shape *shape = shapes; shape < shapes + SQL_STATEMENT_COUNT; shape++) {
        const struct sql_layout *layout = &sql_layouts[shape->table];
        shape->key = columns_up_to(layout, ROLE_KEY);
        (shape->kind <= SQL_DELETE ? complete_write : complete_read)(shape, layout);
    }
}

enum sql_statement sql_write_of(enum sql_table table, enum sql_kind kind)
{
    enum sql_statement found = 0;
    while (found < SQL_STATEMENT_COUNT &&
           (shapes[found].table != table || shapes[found].kind != kind))
        found++;
    return found;
}
