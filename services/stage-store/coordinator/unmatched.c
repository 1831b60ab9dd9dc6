#include "coordinator/in_flight.h"
#include "coordinator/sealed.h"
#include "coordinator/state.h"

enum {
    SHARE_OF_CAPACITY = 10,
    MOST_PAGES_IN_A_TRIM = 64, /* more than a batch can fill; the sweep does what is left */
};

void unmatched_hold(struct coordinator *coordinator, const struct rpc_receipt *receipt,
                    uint64_t key)
{
    struct unmatched_receipt record = {
        .id = message_id_next(&coordinator->ids, coordinator->now),
        .key = key,
        .content = sealed_encode(RPC_RECEIPT_FIELDS, receipt, &coordinator->scratch),
    };
    STORE(&coordinator->storage, receipts, hold_unmatched, &record);
    tally_add(coordinator, &coordinator->statuses.unmatched, 1);

    struct unmatched *unmatched = &coordinator->unmatched;
    if (unmatched->holdings.by_provider == NULL)
        unmatched->first = record.id;
    struct holding *holding = holdings_obtain(&unmatched->holdings, receipt->provider);
    if (holding->amount == 0)
        holding->cursor = message_id_first_at(message_id_time(record.id) - 1);
    holdings_add(&unmatched->holdings, holding, 1);
}

static bool is_counted(const struct unmatched *unmatched, struct message_id id)
{
    return unmatched->holdings.by_provider != NULL && message_id_compare(id, unmatched->first) >= 0;
}

void unmatched_remove(struct coordinator *coordinator, struct message_id id, struct bytes provider)
{
    STORE(&coordinator->storage, receipts, remove_unmatched, id);
    tally_add(coordinator, &coordinator->statuses.unmatched, -1);
    struct holdings *holdings = &coordinator->unmatched.holdings;
    if (is_counted(&coordinator->unmatched, id))
        holdings_add(holdings, holdings_obtain(holdings, provider), -1);
}

/* Empty if the record is damaged. */
static struct bytes provider_of(struct coordinator *coordinator,
                                const struct unmatched_receipt *record)
{
    struct rpc_receipt receipt;
    bool whole = sealed_decode(RPC_RECEIPT_FIELDS, record->content, &receipt, &coordinator->arena);
    return whole ? receipt.provider : BYTES("");
}

static void drop(struct coordinator *coordinator, struct message_id id, struct bytes provider)
{
    unmatched_remove(coordinator, id, provider);
    coordinator->counters.receipts_dropped++;
}

static struct unmatched_receipts list(struct coordinator *coordinator, struct message_id after)
{
    struct unmatched_receipts page = {0};
    STORE(&coordinator->storage, receipts, list_unmatched, after, PAGE_SIZE, &coordinator->arena,
          &page);
    return page;
}

/* Those that came up to this instant have waited long enough. */
static int64_t end_of_patience(const struct coordinator *coordinator)
{
    const struct settings *settings = coordinator->settings;
    int64_t held_up =
        MAX(in_flight_since(coordinator) - 1, coordinator->now - settings->dlr.timeout);
    return MIN(coordinator->now - settings->dlr.unmatched_timeout, held_up);
}

/* Drops `count` of them, and any that are too old, from a page. Returns how many went. */
static size_t drop_oldest(struct coordinator *coordinator, size_t count)
{
    struct message_id *cursor = &coordinator->sweeps.unmatched;
    int64_t too_old = end_of_patience(coordinator);
    struct unmatched_receipts page = list(coordinator, *cursor);
    size_t dropped = 0;
    EACH(record, page) {
        if (dropped >= count && message_id_time(record->id) > too_old)
            break;
        drop(coordinator, record->id, provider_of(coordinator, record));
        *cursor = record->id;
        dropped++;
    }
    return dropped;
}

/* Drops up to `count` of one provider's, from a page. */
static void drop_oldest_of(struct coordinator *coordinator, struct holding *holding, int64_t count)
{
    struct unmatched_receipts page = list(coordinator, holding->cursor);
    EACH(record, page) {
        if (count == 0)
            return;
        holding->cursor = record->id;
        struct bytes provider = provider_of(coordinator, record);
        if (bytes_is(provider, holding->provider)) {
            drop(coordinator, record->id, provider);
            count--;
        }
    }
    /* Whatever it still counts was damaged. */
    if (page.count < PAGE_SIZE)
        holdings_add(&coordinator->unmatched.holdings, holding, -holding->amount);
}

/* False if they are within their share, or no more can be found. */
static bool trim_a_page(struct coordinator *coordinator)
{
    int64_t held = coordinator->statuses.unmatched.value;
    int64_t most = MIN(coordinator->settings->dlr.capacity / SHARE_OF_CAPACITY,
                       (held + shares_places_left(coordinator)) / 2);
    int64_t excess = held - MAX(most, 1);
    if (excess <= 0)
        return false;
    struct holding *largest = holdings_largest(&coordinator->unmatched.holdings);
    int64_t inherited = held - coordinator->unmatched.holdings.total;
    if (largest == NULL || inherited >= largest->amount)
        return drop_oldest(coordinator, (size_t)MIN(excess, inherited)) > 0;
    drop_oldest_of(coordinator, largest, MIN(excess, largest->amount));
    return true;
}

void unmatched_trim(struct coordinator *coordinator)
{
    for (int pages = 0; pages < MOST_PAGES_IN_A_TRIM && trim_a_page(coordinator); pages++)
        continue;
}

bool unmatched_sweep(struct coordinator *coordinator)
{
    return coordinator->statuses.unmatched.value > 0 &&
           (drop_oldest(coordinator, 0) == PAGE_SIZE || trim_a_page(coordinator));
}
