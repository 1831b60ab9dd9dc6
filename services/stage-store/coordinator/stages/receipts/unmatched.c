#include "receipts/unmatched.h"

#include "common/checksummed.h"
#include "receipts/key_search.h"
#include "receipts/statuses.h"

enum {
    SHARE_OF_CAPACITY = 10,
    MOST_PAGES_IN_A_TRIM = 64, /* more than a batch can fill; the sweep does what is left */
};

void provider_counts_free(struct provider_counts *counts)
{
    HASH_RELEASE(counts->by_provider, free);
    counts->total = 0;
}

static struct provider_count *provider_counts_obtain(struct provider_counts *counts,
                                                     struct bytes provider)
{
    struct provider_count *counted;
    if (provider.data == NULL)
        provider = BYTES("");
    HASH_FIND(hh, counts->by_provider, provider.data, provider.size, counted);
    if (counted == NULL) {
        counted = memory_allocate(1, sizeof(*counted) + provider.size + 1);
        memcpy(counted->provider, provider.data, provider.size);
        HASH_ADD_KEYPTR(hh, counts->by_provider, counted->provider, provider.size, counted);
    }
    return counted;
}

/* A count never falls below zero. */
static void provider_counts_add(struct provider_counts *counts, struct provider_count *counted,
                                int64_t amount)
{
    amount = MAX(amount, -counted->amount);
    counted->amount += amount;
    counts->total += amount;
}

/* NULL if there is none. */
static struct provider_count *provider_counts_largest(const struct provider_counts *counts)
{
    struct provider_count *largest = counts->by_provider;
    for (struct provider_count *counted = largest; counted != NULL; counted = counted->hh.next) {
        if (counted->amount > largest->amount)
            largest = counted;
    }
    return largest;
}

void unmatched_hold(struct receipts *receipts, const struct rpc_receipt *receipt, uint64_t key)
{
    struct unmatched_receipt record = {
        .id = message_id_next(&receipts->step->ids, receipts->step->now),
        .key = key,
        .content = checksummed_encode(RPC_RECEIPT_FIELDS, receipt, &receipts->step->scratch),
    };
    STORE(receipts, hold_unmatched, &record);
    tally_add(receipts->step, &receipts->unmatched.depth, 1);

    struct unmatched *unmatched = &receipts->unmatched;
    if (unmatched->counts.by_provider == NULL)
        unmatched->first = record.id;
    struct provider_count *counted = provider_counts_obtain(&unmatched->counts, receipt->provider);
    if (counted->amount == 0)
        counted->cursor = message_id_first_at(message_id_time(record.id) - 1);
    provider_counts_add(&unmatched->counts, counted, 1);
}

static bool is_counted(const struct unmatched *unmatched, struct message_id id)
{
    return unmatched->counts.by_provider != NULL && message_id_compare(id, unmatched->first) >= 0;
}

void unmatched_remove(struct receipts *receipts, struct message_id id, struct bytes provider)
{
    STORE(receipts, remove_unmatched, id);
    tally_add(receipts->step, &receipts->unmatched.depth, -1);
    struct provider_counts *counts = &receipts->unmatched.counts;
    if (is_counted(&receipts->unmatched, id))
        provider_counts_add(counts, provider_counts_obtain(counts, provider), -1);
}

/* Empty if the record is damaged. */
static struct bytes provider_of(struct receipts *receipts, const struct unmatched_receipt *record)
{
    struct rpc_receipt receipt;
    bool whole =
        checksummed_decode(RPC_RECEIPT_FIELDS, record->content, &receipt, &receipts->step->arena);
    return whole ? receipt.provider : BYTES("");
}

static void drop(struct receipts *receipts, struct message_id id, struct bytes provider)
{
    unmatched_remove(receipts, id, provider);
    receipts->step->counters.receipts_dropped++;
}

static struct unmatched_receipts list(struct receipts *receipts, struct message_id after)
{
    struct unmatched_receipts page = {0};
    STORE(receipts, list_unmatched, after, PAGE_SIZE, &receipts->step->arena, &page);
    return page;
}

/* Those that came up to this instant have waited long enough. */
static int64_t end_of_patience(const struct receipts *receipts, int64_t held_since)
{
    const struct settings *settings = receipts->step->settings;
    int64_t held_up = MAX(held_since - 1, receipts->step->now - settings->dlr.timeout);
    return MIN(receipts->step->now - settings->dlr.unmatched_timeout, held_up);
}

/* Drops `count` of them, and any that are too old, from a page. Returns how many went. */
static size_t drop_oldest(struct receipts *receipts, int64_t held_since, size_t count)
{
    struct message_id *cursor = &receipts->unmatched.cursor;
    int64_t too_old = end_of_patience(receipts, held_since);
    struct unmatched_receipts page = list(receipts, *cursor);
    size_t dropped = 0;
    EACH(record, page) {
        if (dropped >= count && message_id_time(record->id) > too_old)
            break;
        drop(receipts, record->id, provider_of(receipts, record));
        *cursor = record->id;
        dropped++;
    }
    return dropped;
}

/* Drops up to `count` of one provider's, from a page. */
static void drop_oldest_of(struct receipts *receipts, struct provider_count *counted, int64_t count)
{
    struct unmatched_receipts page = list(receipts, counted->cursor);
    EACH(record, page) {
        if (count == 0)
            return;
        counted->cursor = record->id;
        struct bytes provider = provider_of(receipts, record);
        if (bytes_is(provider, counted->provider)) {
            drop(receipts, record->id, provider);
            count--;
        }
    }
    /* Whatever it still counts was damaged. */
    if (page.count < PAGE_SIZE)
        provider_counts_add(&receipts->unmatched.counts, counted, -counted->amount);
}

/* False if they are within their share, or no more can be found. */
static bool trim_a_page(struct receipts *receipts, int64_t held_since)
{
    int64_t excess = unmatched_excess(receipts);
    if (excess <= 0)
        return false;
    struct provider_count *largest = provider_counts_largest(&receipts->unmatched.counts);
    int64_t inherited = receipts->unmatched.depth.value - receipts->unmatched.counts.total;
    if (largest == NULL || inherited >= largest->amount)
        return drop_oldest(receipts, held_since, (size_t)MIN(excess, inherited)) > 0;
    drop_oldest_of(receipts, largest, MIN(excess, largest->amount));
    return true;
}

void unmatched_trim(struct receipts *receipts, int64_t held_since)
{
    for (int pages = 0; pages < MOST_PAGES_IN_A_TRIM && trim_a_page(receipts, held_since); pages++)
        continue;
}

bool unmatched_sweep(struct receipts *receipts, int64_t held_since)
{
    return receipts->unmatched.depth.value > 0 &&
           (drop_oldest(receipts, held_since, 0) == PAGE_SIZE || trim_a_page(receipts, held_since));
}

/* The context gathers the records, some of them more than once. */
static void find_unmatched(struct receipts *receipts, struct key_ranges ranges, void *context,
                           struct correlations *found)
{
    struct unmatched_receipts *records = context;
    size_t known = records->count;
    STORE(receipts, find_unmatched, ranges, &receipts->step->arena, records);
    for (size_t i = known; i < records->count; i++) {
        *ARRAY_ADD(&receipts->step->arena, *found) =
            (struct correlation){records->items[i].key, records->items[i].id};
    }
}

static int compare_arrival(const void *a, const void *b)
{
    return message_id_compare(((const struct unmatched_receipt *)a)->id,
                              ((const struct unmatched_receipt *)b)->id);
}

struct early_receipts unmatched_find_early(struct receipts *receipts,
                                           struct correlations correlated)
{
    struct unmatched_receipts records = {0};
    key_search(receipts, correlated, find_unmatched, &records);
    if (records.count > 1)
        qsort(records.items, records.count, sizeof(*records.items), compare_arrival);

    struct early_receipts early = {0};
    EACH(record, records) {
        struct rpc_receipt receipt;
        if ((record != records.items && compare_arrival(record - 1, record) == 0) ||
            !checksummed_decode(RPC_RECEIPT_FIELDS, record->content, &receipt,
                                &receipts->step->arena))
            continue;
        *ARRAY_ADD(&receipts->step->arena, early.receipts) = receipt;
        *ARRAY_ADD(&receipts->step->arena, early.ids) = record->id;
    }
    return early;
}

int64_t unmatched_excess(const struct receipts *receipts)
{
    int64_t held = receipts->unmatched.depth.value;
    int64_t most = MIN(receipts->step->settings->dlr.capacity / SHARE_OF_CAPACITY,
                       (held + statuses_places_left(receipts)) / 2);
    return held - MAX(most, 1);
}
