#include "backends/memory/named.h"

static bool place_by_number(const struct row *row, struct placement *placement)
{
    const struct named_row *named = (const struct named_row *)row;
    placement->order = (uint64_t)MAX(named->number, 0);
    return true;
}

void named_index_by_number(struct table *table)
{
    table->indexes[NAMED_BY_NUMBER].place = place_by_number;
}

struct bytes named_name(const struct named_row *named)
{
    return bytes_head(row_tail(&named->row, sizeof(*named)), named->name_size);
}

struct bytes named_value(const struct named_row *named)
{
    return row_tail(&named->row, sizeof(*named) + named->name_size);
}

/* Never the zero id, which scans start after. Names with the same hash take different slots. */
static struct message_id id_of(struct bytes name)
{
    struct message_id id;
    uint64_t halves[] = {bytes_hash(name, 0), 1};
    memcpy(id.bytes, halves, sizeof(halves));
    return id;
}

/* If the name is absent, `key` is a free one for it. */
static const struct named_row *look_up(const struct table *table, struct bytes name,
                                       struct row *key)
{
    *key = (struct row){.id = id_of(name)};
    struct scan scan = table_scan_id(table, key->id);
    EACH_ROW(struct named_row, named, scan) {
        key->slot = named->row.slot;
        if (bytes_equal(named_name(named), name))
            return named;
        key->slot++;
    }
    return NULL;
}

const struct named_row *named_find(const struct table *table, struct bytes name)
{
    struct row key;
    return look_up(table, name, &key);
}

struct scan named_scan_after(const struct table *table, struct bytes after, size_t limit)
{
    return table_scan_after(table, after.size > 0 ? id_of(after) : (struct message_id){0}, limit);
}

void named_write(struct table *table, struct bytes name, int64_t number, struct bytes value)
{
    struct named_row head = {.number = number, .name_size = name.size};
    bool present = look_up(table, name, &head.row) != NULL;
    (present ? table_update : table_insert)(table, row_create(&head, sizeof(head), name, value));
}
