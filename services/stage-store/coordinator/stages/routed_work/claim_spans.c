#include "routed_work/claim_spans.h"

#include "base/reader.h"
#include "routed_work/claims.h"

/* How far a widened span reaches to either side, in the time of its ids. */
#define REACH (SECOND / 4)

enum {
    /* Between two sweeps, the first writes are exact, and only so many others widen. */
    EXACT_WRITES = 4,
    WIDENING_WRITES = 32,
};

static void store(struct routed_work *routed_work, struct provider *provider,
                  struct claim_span_list spans)
{
    struct claim_span_list *stored = &provider->spans.stored;
    stored->items = memory_resize(stored->items, MAX(spans.count, 1), sizeof(*spans.items));
    stored->count = 0;

    struct buffer *data = &routed_work->step->scratch;
    buffer_clear(data);
    buffer_append(data, bytes_of(provider->holder));
    if (spans.count > 0)
        buffer_append_u8(data, 0);
    EACH(span, spans) {
        stored->items[stored->count++] = *span;
        buffer_append_u64(data, span->first);
        buffer_append_u64(data, span->last);
    }
    struct ledger_entry entry = {.name = lease_name(routed_work, provider),
                                 .data = buffer_bytes(data)};
    ledger_write(routed_work->step, STAGE_PENDING, &entry);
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

void claim_spans_cover(struct routed_work *routed_work, struct provider *provider,
                       struct message_ids ids)
{
    struct claim_span_list spans = {0};
    struct message_id last = {0};
    EACH(id, ids) {
        uint64_t rank = message_id_rank(*id);
        if (!contain(provider->spans.stored, rank)) {
            *ARRAY_ADD(&routed_work->step->arena, spans) = (struct claim_span){rank, rank};
            last = *id;
        }
    }
    if (spans.count == 0)
        return;
    unsigned writes = provider->spans.writes++;
    if (writes >= EXACT_WRITES && writes < EXACT_WRITES + WIDENING_WRITES)
        *ARRAY_ADD(&routed_work->step->arena, spans) = around(last);
    EACH(span, provider->spans.stored)
        *ARRAY_ADD(&routed_work->step->arena, spans) = *span;
    store(routed_work, provider, joined(spans));
}

static bool are_equal(struct claim_span_list a, struct claim_span_list b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, a.count * sizeof(*a.items)) == 0);
}

void claim_spans_narrow(struct routed_work *routed_work)
{
    for (struct claim *claim = routed_work->claims.by_key; claim; claim = claim->hh.next) {
        uint64_t rank = message_id_rank(claim->key.id);
        if (claim->holder->provider != NULL) {
            *ARRAY_ADD(&routed_work->step->arena, claim->key.provider->spans.held) =
                (struct claim_span){rank, rank};
        }
    }
    for (struct provider *provider = routed_work->providers; provider;
         provider = provider->hh.next) {
        struct claim_span_list held = joined(provider->spans.held);
        if (provider->session != NULL && !are_equal(held, provider->spans.stored))
            store(routed_work, provider, held);
        provider->spans.held = (struct claim_span_list){0};
        provider->spans.writes = 0;
    }
}

void lease_set_holder(struct routed_work *routed_work, struct provider *provider,
                      struct bytes holder)
{
    routed_work->version += !bytes_equal(holder, bytes_of(provider->holder));
    free(provider->holder);
    provider->holder = holder.size > 0 ? bytes_to_string(holder) : NULL;
    store(routed_work, provider, (struct claim_span_list){0});
}

struct claim_span_list claim_spans_recall(struct routed_work *routed_work,
                                          const struct provider *provider)
{
    struct ledger_entries entries = ledger_read(routed_work->step, STAGE_PENDING);
    struct bytes name = lease_name(routed_work, provider);
    struct claim_span_list spans = {0};
    EACH(entry, entries) {
        if (!bytes_equal(entry->name, name))
            continue;
        struct reader data = reader_of(entry->data);
        reader_bytes(&data, strlen(provider->holder) + 1);
        while (!data.failed && data.rest.size >= sizeof(struct claim_span)) {
            uint64_t first = reader_u64(&data);
            *ARRAY_ADD(&routed_work->step->arena, spans) =
                (struct claim_span){first, reader_u64(&data)};
        }
    }
    return spans;
}
