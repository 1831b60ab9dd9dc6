#include "backends/sql/correlation_set.h"

struct member {
    struct row row;
    int64_t sequence;
};

void correlation_set_clear(struct correlation_set *set)
{
    struct cursor cursor = sorted_seek(&set->sorted, &(struct sort_key){0});
    for (const struct sorted_entry *entry; (entry = cursor_next(&cursor)) != NULL;)
        free((void *)entry->row);
    sorted_free(&set->sorted);
    set->count = 0;
}

void correlation_set_add(struct correlation_set *set, struct correlation correlation,
                         int64_t sequence)
{
    struct member *member = NEW(struct member);
    *member = (struct member){.row.id = correlation.id, .sequence = sequence};
    sorted_insert(&set->sorted, (struct sorted_entry){correlation.key, &member->row});
    set->count++;
}

static const struct member *find(const struct correlation_set *set, struct correlation correlation)
{
    struct sort_key key = {correlation.key, correlation.id, 0};
    struct cursor cursor = sorted_seek(&set->sorted, &key);
    const struct sorted_entry *entry = cursor_peek(&cursor);
    return entry != NULL && sorted_compare(entry, &key) == 0 ? (const void *)entry->row : NULL;
}

bool correlation_set_take(struct correlation_set *set, struct correlation correlation,
                          int64_t *sequence)
{
    const struct member *member = find(set, correlation);
    if (member == NULL)
        return false;
    if (sequence != NULL)
        *sequence = member->sequence;
    sorted_remove(&set->sorted, (struct sorted_entry){correlation.key, &member->row});
    free((void *)member);
    set->count--;
    return true;
}

bool correlation_set_contains(const struct correlation_set *set, struct correlation correlation)
{
    return find(set, correlation) != NULL;
}

void correlation_set_find(const struct correlation_set *set, struct key_range range,
                          struct arena *arena, struct correlations *found)
{
    struct cursor cursor = sorted_seek(&set->sorted, &(struct sort_key){.order = range.first});
    for (size_t count = 0; count < range.limit; count++) {
        const struct sorted_entry *entry = cursor_next(&cursor);
        if (entry == NULL || entry->order > range.last)
            return;
        *ARRAY_ADD(arena, *found) = (struct correlation){entry->order, entry->row->id};
    }
}

bool correlation_set_next(const struct correlation_set *set, struct correlation *position)
{
    /* Every member's slot is 0, so this key is just after the position. */
    struct cursor cursor =
        sorted_seek(&set->sorted, &(struct sort_key){position->key, position->id, 1});
    const struct sorted_entry *entry = cursor_peek(&cursor);
    if (entry != NULL)
        *position = (struct correlation){entry->order, entry->row->id};
    return entry != NULL;
}

struct key_range key_range_of(struct sql_rows ranges, size_t index)
{
    const union sql_value *row = &ranges.values[3 * index];
    return (struct key_range){(uint64_t)row[0].integer, (uint64_t)row[1].integer,
                              (size_t)row[2].integer};
}

struct sql_rows correlation_rows(struct sql_rows rows, struct correlations more,
                                 struct arena *arena)
{
    struct sql_rows all = {ARENA_NEW(arena, union sql_value, 2 * (rows.count + more.count)),
                           rows.count + more.count};
    union sql_value *value = all.values;
    for (size_t i = 0; i < 2 * rows.count; i++)
        *value++ = rows.values[i];
    EACH(correlation, more) {
        value[CORRELATION_KEY].integer = (int64_t)correlation->key;
        value[CORRELATION_ID].id = correlation->id;
        value += 2;
    }
    return all;
}
