#include "queries/in_flight.h"

#include "pending/messages.h"
#include "routed_work/claim_spans.h"
#include "routed_work/claims.h"

/* The pending message is loaded. */
static struct number read_recipient(const struct stages *stages, struct message_id id)
{
    const struct loaded_message *message = pending_find(&stages->pending, id);
    return message != NULL ? number_of_address(loaded_envelope(message).to.text)
                           : (struct number){0};
}

static void add_claimed(struct stages *stages, struct in_flight *in_flight)
{
    struct message_ids unread = {0};
    for (struct claim *claim = stages->routed_work.claims.by_key; claim; claim = claim->hh.next) {
        if (claim->recipient.digits == 0)
            *ARRAY_ADD(&stages->step->arena, unread) = claim->key.id;
    }
    pending_load(&stages->pending, unread);
    for (struct claim *claim = stages->routed_work.claims.by_key; claim; claim = claim->hh.next) {
        if (claim->recipient.digits == 0)
            claim->recipient = read_recipient(stages, claim->key.id);
        if (claim->holder->provider != NULL)
            *ARRAY_ADD(&stages->step->arena, *in_flight) = claim->recipient;
    }
}

/* A dispatcher reports receipts before it has said what it still holds. */
static void add_inherited(struct stages *stages, struct in_flight *in_flight)
{
    for (struct provider *provider = stages->routed_work.providers; provider;
         provider = provider->hh.next) {
        if (!lease_awaits_holder(provider))
            continue;
        struct message_ids ids = in_flight_inherited(stages, provider);
        pending_load(&stages->pending, ids);
        EACH(id, ids)
            *ARRAY_ADD(&stages->step->arena, *in_flight) = read_recipient(stages, *id);
    }
}

static int compare_tags(const void *a, const void *b)
{
    return COMPARE(number_tag(*(const struct number *)a), number_tag(*(const struct number *)b));
}

static void fill(struct stages *stages, struct in_flight *in_flight)
{
    in_flight->is_filled = true;
    add_claimed(stages, in_flight);
    add_inherited(stages, in_flight);
    if (in_flight->count > 1)
        qsort(in_flight->items, in_flight->count, sizeof(struct number), compare_tags);
}

static bool in_flight_has(struct stages *stages, struct in_flight *in_flight,
                          struct number recipient)
{
    if (recipient.digits == 0)
        return false;
    if (!in_flight->is_filled)
        fill(stages, in_flight);

    size_t next = 0;
    for (size_t end = in_flight->count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (compare_tags(&in_flight->items[middle], &recipient) < 0)
            next = middle + 1;
        else
            end = middle;
    }
    for (; next < in_flight->count && compare_tags(&in_flight->items[next], &recipient) == 0;
         next++) {
        if (number_likeness(in_flight->items[next], recipient) != LIKENESS_NONE)
            return true;
    }
    return false;
}

struct message_ids in_flight_inherited(struct stages *stages, const struct provider *provider)
{
    struct claim_span_list spans = claim_spans_recall(&stages->routed_work, provider);
    struct message_ids ids = {0};
    EACH(span, spans)
        pending_list_ranks(&stages->pending, span->first, span->last, &ids);
    return ids;
}

struct number in_flight_named_by(struct stages *stages, struct in_flight *in_flight,
                                 const struct rpc_receipt *receipt)
{
    const struct bytes addresses[] = {receipt->from, receipt->to};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        struct number number = number_of_address(addresses[i]);
        if (in_flight_has(stages, in_flight, number))
            return number;
    }
    return (struct number){0};
}
