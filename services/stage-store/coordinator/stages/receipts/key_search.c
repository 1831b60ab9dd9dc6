#include "receipts/key_search.h"

#include "common/recipients.h"

#define TAG_MASK ((UINT64_C(1) << RECIPIENT_TAG_BITS) - 1)

enum {
    FEW = 8,
};

static int compare(const void *first, const void *second)
{
    const struct correlation *a = first, *b = second;
    return a->key != b->key ? COMPARE(a->key, b->key) : message_id_compare(a->id, b->id);
}

static void sort(struct correlations rows)
{
    if (rows.count > 1)
        qsort(rows.items, rows.count, sizeof(*rows.items), compare);
}

static struct correlations made_distinct(struct correlations rows)
{
    sort(rows);
    size_t kept = 0;
    EACH(row, rows) {
        if (kept == 0 || compare(row, &rows.items[kept - 1]) != 0)
            rows.items[kept++] = *row;
    }
    return (struct correlations){rows.items, kept};
}

/* How many rows have a key below `key`, or else up to it. */
static size_t count_before(struct correlations sorted, uint64_t key, bool inclusive)
{
    size_t low = 0;
    for (size_t high = sorted.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sorted.items[middle].key < key || (inclusive && sorted.items[middle].key == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct correlations between(struct correlations sorted, uint64_t first, uint64_t last)
{
    size_t start = count_before(sorted, first, false);
    size_t count = count_before(sorted, last, true) - start;
    return (struct correlations){count > 0 ? &sorted.items[start] : NULL, count};
}

struct correlations key_search_with_key(struct correlations sorted, uint64_t key)
{
    return between(sorted, key, key);
}

struct correlations key_search_with_id(struct correlations sorted, uint64_t key)
{
    return between(sorted, key & ~TAG_MASK, key | TAG_MASK);
}

/* For an id with many rows: a range for its first key, and one for each other that is wanted. */
static void add_exact_ranges(struct arena *arena, struct correlations wanted, uint64_t first,
                             struct key_ranges *ranges)
{
    *ARRAY_ADD(arena, *ranges) = (struct key_range){first, first, KEY_SEARCH_DEPTH + wanted.count};
    for (size_t i = 0, times; i < wanted.count; i += times) {
        uint64_t key = wanted.items[i].key;
        times = key_search_with_key(wanted, key).count;
        if (key > first)
            *ARRAY_ADD(arena, *ranges) = (struct key_range){key, key, KEY_SEARCH_DEPTH + times};
    }
}

struct correlations key_search(struct receipts *receipts, struct correlations wanted,
                               key_finder *find, void *context)
{
    struct arena *arena = &receipts->step->arena;
    struct key_ranges ids = {0}, exact = {0}, beyond = {0};
    struct correlations found = {0};
    sort(wanted);
    EACH(row, wanted) {
        if (ids.count == 0 || row->key > ids.items[ids.count - 1].last)
            *ARRAY_ADD(arena, ids) =
                (struct key_range){row->key & ~TAG_MASK, row->key | TAG_MASK, FEW};
    }
    if (ids.count > 0)
        find(receipts, ids, context, &found);
    sort(found);

    EACH(id, ids) {
        struct correlations rows = between(found, id->first, id->last);
        if (rows.count < FEW)
            continue;
        uint64_t first = rows.items[0].key;
        add_exact_ranges(arena, between(wanted, id->first, id->last), first, &exact);
        if (first < id->last)
            *ARRAY_ADD(arena, beyond) = (struct key_range){first + 1, id->last, 1};
    }
    if (exact.count == 0)
        return found;
    find(receipts, exact, context, &found);
    if (beyond.count > 0)
        find(receipts, beyond, context, &found);
    return made_distinct(found);
}
