#include "coordinator/in_flight.h"

#include "coordinator/state.h"

/* The message's source is loaded. */
static struct number read_recipient(const struct coordinator *coordinator, struct message_id id)
{
    const struct source *source = sources_find(coordinator, id);
    return source != NULL ? number_of_address(source_envelope(source).to.text) : (struct number){0};
}

static void add_claimed(struct coordinator *coordinator, struct in_flight *in_flight)
{
    struct message_ids unread = {0};
    for (struct claim *claim = coordinator->claims.by_key; claim; claim = claim->hh.next) {
        if (claim->recipient.digits == 0)
            *ARRAY_ADD(&coordinator->arena, unread) = claim->key.id;
    }
    sources_load(coordinator, unread);
    for (struct claim *claim = coordinator->claims.by_key; claim; claim = claim->hh.next) {
        if (claim->recipient.digits == 0)
            claim->recipient = read_recipient(coordinator, claim->key.id);
        if (claim->holder->link != NULL)
            *ARRAY_ADD(&coordinator->arena, *in_flight) = claim->recipient;
    }
}

/* A dispatcher reports receipts before it has said what it still holds. */
static void add_inherited(struct coordinator *coordinator, struct in_flight *in_flight)
{
    for (struct link *link = coordinator->links.by_provider; link; link = link->hh.next) {
        if (!link_awaits_holder(link))
            continue;
        struct message_ids ids = claim_spans_recall(coordinator, link);
        sources_load(coordinator, ids);
        EACH(id, ids)
            *ARRAY_ADD(&coordinator->arena, *in_flight) = read_recipient(coordinator, *id);
    }
}

static int compare_tags(const void *a, const void *b)
{
    return COMPARE(number_tag(*(const struct number *)a), number_tag(*(const struct number *)b));
}

static void fill(struct coordinator *coordinator, struct in_flight *in_flight)
{
    in_flight->is_filled = true;
    add_claimed(coordinator, in_flight);
    add_inherited(coordinator, in_flight);
    if (in_flight->count > 1)
        qsort(in_flight->items, in_flight->count, sizeof(struct number), compare_tags);
}

bool in_flight_has(struct coordinator *coordinator, struct in_flight *in_flight,
                   struct number recipient)
{
    if (recipient.digits == 0)
        return false;
    if (!in_flight->is_filled)
        fill(coordinator, in_flight);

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

int64_t in_flight_since(const struct coordinator *coordinator)
{
    int64_t since = NEVER;
    for (const struct link *link = coordinator->links.by_provider; link; link = link->hh.next) {
        if (link_awaits_holder(link) || link->holder_vanished)
            return 0;
    }
    for (const struct claim *claim = coordinator->claims.by_key; claim; claim = claim->hh.next) {
        if (claim->holder->link != NULL)
            since = MIN(since, claim->since);
    }
    return since;
}
