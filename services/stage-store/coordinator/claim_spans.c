#include "base/reader.h"
#include "coordinator/state.h"

/* How far a widened span reaches to either side, in the time of its ids. */
#define REACH (SECOND / 4)

enum {
    /* Between two sweeps, the first writes are exact, and only so many others widen. */
    EXACT_WRITES = 4,
    WIDENING_WRITES = 32,
    FIRST_PAGE = 16, /* most spans hold one message */
};

void claim_spans_free(struct claim_spans *spans)
{
    free(spans->stored.items);
    *spans = (struct claim_spans){0};
}

static void store(struct coordinator *coordinator, struct link *link, struct claim_span_list spans)
{
    struct claim_span_list *stored = &link->spans.stored;
    stored->items = memory_resize(stored->items, MAX(spans.count, 1), sizeof(*spans.items));
    stored->count = 0;

    struct buffer *data = &coordinator->scratch;
    buffer_clear(data);
    buffer_append(data, bytes_of(link->holder));
    if (spans.count > 0)
        buffer_append_u8(data, 0);
    EACH(span, spans) {
        stored->items[stored->count++] = *span;
        buffer_append_u64(data, span->first);
        buffer_append_u64(data, span->last);
    }
    struct ledger_entry entry = {.name = link_lease_name(coordinator, link),
                                 .data = buffer_bytes(data)};
    ledger_write(coordinator, STAGE_PENDING, &entry);
}

void claim_spans_reset(struct coordinator *coordinator, struct link *link)
{
    store(coordinator, link, (struct claim_span_list){0});
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct claim_span *)a)->first, ((const struct claim_span *)b)->first);
}

/* Sorts the spans, and joins those that touch. */
static struct claim_span_list joined(struct claim_span_list spans)
{
    if (spans.count == 0)
        return spans;
    qsort(spans.items, spans.count, sizeof(*spans.items), compare_starts);
    struct claim_span *latest = spans.items;
    EACH(span, spans) {
        if (span->first <= latest->last + 1)
            latest->last = MAX(latest->last, span->last);
        else
            *++latest = *span;
    }
    return (struct claim_span_list){spans.items, (size_t)(latest - spans.items) + 1};
}

static int compare_rank_with_span(const void *rank, const void *element)
{
    const struct claim_span *span = element;
    return *(const uint64_t *)rank < span->first ? -1 : *(const uint64_t *)rank > span->last;
}

static bool contain(struct claim_span_list spans, uint64_t rank)
{
    return spans.count > 0 && bsearch(&rank, spans.items, spans.count, sizeof(*spans.items),
                                      compare_rank_with_span) != NULL;
}

static struct claim_span around(struct message_id id)
{
    return (struct claim_span){message_id_rank(message_id_first_at(message_id_time(id) - REACH)),
                               message_id_rank(message_id_first_at(message_id_time(id) + REACH))};
}

void claim_spans_cover(struct coordinator *coordinator, struct link *link, struct message_ids ids)
{
    struct claim_span_list spans = {0};
    struct message_id last = {0};
    EACH(id, ids) {
        uint64_t rank = message_id_rank(*id);
        if (!contain(link->spans.stored, rank)) {
            *ARRAY_ADD(&coordinator->arena, spans) = (struct claim_span){rank, rank};
            last = *id;
        }
    }
    if (spans.count == 0)
        return;
    unsigned writes = link->spans.writes++;
    if (writes >= EXACT_WRITES && writes < EXACT_WRITES + WIDENING_WRITES)
        *ARRAY_ADD(&coordinator->arena, spans) = around(last);
    EACH(span, link->spans.stored)
        *ARRAY_ADD(&coordinator->arena, spans) = *span;
    store(coordinator, link, joined(spans));
}

static bool are_equal(struct claim_span_list a, struct claim_span_list b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, a.count * sizeof(*a.items)) == 0);
}

void claim_spans_narrow(struct coordinator *coordinator)
{
    for (struct claim *claim = coordinator->claims.by_key; claim; claim = claim->hh.next) {
        uint64_t rank = message_id_rank(claim->key.id);
        if (claim->holder->link != NULL) {
            *ARRAY_ADD(&coordinator->arena, claim->key.link->spans.held) =
                (struct claim_span){rank, rank};
        }
    }
    for (struct link *link = coordinator->links.by_provider; link; link = link->hh.next) {
        struct claim_span_list held = joined(link->spans.held);
        if (link->session != NULL && !are_equal(held, link->spans.stored))
            store(coordinator, link, held);
        link->spans.held = (struct claim_span_list){0};
        link->spans.writes = 0;
    }
}

/* The last id that there can be before this rank. */
static struct message_id id_before(uint64_t rank)
{
    struct message_id id;
    memset(id.bytes, 0xFF, sizeof(id.bytes));
    for (size_t i = 0; i < sizeof(rank); i++)
        id.bytes[i] = (uint8_t)((MAX(rank, 1) - 1) >> (56 - 8 * i));
    return id;
}

static void list_span(struct coordinator *coordinator, struct claim_span span,
                      struct message_ids *ids)
{
    struct message_id after = id_before(span.first);
    for (size_t limit = FIRST_PAGE;; limit = PAGE_SIZE) {
        struct message_ids page = {0};
        STORE(&coordinator->storage, pending, list, after, limit, &coordinator->arena, &page);
        EACH(id, page) {
            if (message_id_rank(*id) > span.last)
                return;
            after = *ARRAY_ADD(&coordinator->arena, *ids) = *id;
        }
        if (page.count < limit)
            return;
    }
}

struct message_ids claim_spans_recall(struct coordinator *coordinator, const struct link *link)
{
    struct backend *backend = coordinator->storage.backends[STAGE_PENDING];
    struct ledger_entries entries = {0};
    backend->type->ledger->read_all(backend, &coordinator->arena, &entries);

    struct bytes name = link_lease_name(coordinator, link);
    struct message_ids ids = {0};
    EACH(entry, entries) {
        if (!bytes_equal(entry->name, name))
            continue;
        struct reader data = reader_of(entry->data);
        reader_bytes(&data, strlen(link->holder) + 1);
        while (!data.failed && data.rest.size >= sizeof(struct claim_span)) {
            uint64_t first = reader_u64(&data);
            list_span(coordinator, (struct claim_span){first, reader_u64(&data)}, &ids);
        }
    }
    return ids;
}
