#include "backends/sql/text.h"

#include "base/buffer.h"

static const char *name_of(const struct sql_text *text, uint8_t column)
{
    return sql_layouts[text->shape->table].columns[column].name;
}

static const char *keep(const struct sql_text *text, struct buffer *out)
{
    const char *kept = arena_string(text->arena, buffer_bytes(out));
    buffer_free(out);
    return kept;
}

/* Parameters are numbered on from `*last`, or by their columns if that is NULL. */
static const char *repeat(const struct sql_text *text, struct sql_columns columns,
                          const char *pattern, const char *separator, int *last)
{
    struct buffer out = {0};
    EACH(column, columns) {
        buffer_append_string(&out, column == columns.items ? "" : separator);
        for (const char *next = pattern; *next != '\0'; next++) {
            if (*next == '@')
                buffer_append_string(&out, name_of(text, *column));
            else if (*next == '?')
                buffer_format(&out, "%c%d", text->marker, last != NULL ? ++*last : *column + 1);
            else
                buffer_append_u8(&out, (uint8_t)*next);
        }
    }
    return keep(text, &out);
}

const char *sql_each(const struct sql_text *text, struct sql_columns columns, const char *pattern,
                     const char *separator)
{
    return repeat(text, columns, pattern, separator, NULL);
}

const char *sql_names(const struct sql_text *text, struct sql_columns columns)
{
    return sql_each(text, columns, "@", ", ");
}

const char *sql_leading_name(const struct sql_text *text)
{
    return name_of(text, text->shape->order.count > 0 ? text->shape->order.items[0] : 0);
}

struct sql_columns sql_changed(const struct sql_shape *shape)
{
    struct sql_columns changed = {.count = shape->written.count - shape->key.count};
    memcpy(changed.items, &shape->written.items[shape->key.count], changed.count);
    return changed;
}

const char *sql_list(const struct sql_text *text, const char *from, const char *condition)
{
    const struct sql_shape *shape = text->shape;
    const char *order = sql_names(text, shape->order);
    struct arena *arena = text->arena;
    ARRAY(const char *) conditions = {0};
    int last = 0;
    if (condition != NULL)
        *ARRAY_ADD(arena, conditions) = condition;
    if (shape->unlisted.column != 0)
        *ARRAY_ADD(arena, conditions) = arena_format(
            arena, "%s != %d", name_of(text, shape->unlisted.column), (int)shape->unlisted.value);
    if (shape->lane.count > 0)
        *ARRAY_ADD(arena, conditions) = repeat(text, shape->lane, "@ = ?", " AND ", &last);
    if (!shape->from_start)
        *ARRAY_ADD(arena, conditions) =
            arena_format(arena, shape->order.count > 1 ? "(%s) > (%s)" : "%s > %s", order,
                         repeat(text, shape->order, "?", ", ", &last));
    if (shape->bounded)
        *ARRAY_ADD(arena, conditions) =
            arena_format(arena, "%s <= %c%d", sql_leading_name(text), text->marker, ++last);

    struct buffer out = {0};
    buffer_format(&out, "SELECT %s FROM %s", sql_names(text, shape->selected), from);
    EACH(each, conditions)
        buffer_format(&out, " %s %s", each == conditions.items ? "WHERE" : "AND", *each);
    buffer_format(&out, " ORDER BY %s LIMIT %c%d", order, text->marker, last + 1);
    return keep(text, &out);
}
