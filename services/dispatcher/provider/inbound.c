#include "provider/inbound.h"

#include "base/clock.h"
#include "base/collections.h"

#define CALL_TIMEOUT MINUTE /* long, as even a late answer tells us what was stored */
#define OFFER_AGAIN_AFTER INT64_C(100)
#define REPEAT_WITHIN (10 * MINUTE)

enum {
    MOST_OFFERED = 1024,
    MOST_OFFERED_BYTES = RPC_LARGEST_MESSAGE / 4,
    MOST_KEPT_BYTES = 16 * 1024 * 1024,
};

struct inbound_part {
    struct inbound_part *prev, *next;
    struct delivery delivery;
    bool answered;
    uint64_t fingerprint; /* the same in a repeat */
    size_t size;
    uint8_t envelope[];
};

static void answer(struct inbound *inbound, struct delivery delivery, enum rpc_result result)
{
    delivery_answer(delivery, result, inbound->transport, inbound->statistics);
}

static void answer_once(struct inbound *inbound, struct inbound_part *part, enum rpc_result result)
{
    if (!part->answered)
        answer(inbound, part->delivery, result);
    part->answered = true;
}

static struct inbound_part *take_first(struct inbound_part **list)
{
    struct inbound_part *first = *list;
    DL_DELETE(*list, first);
    return first;
}

static void append(struct inbound_part **list, struct inbound_part *part)
{
    DL_APPEND(*list, part);
}

static void forget(struct inbound *inbound, struct inbound_part *part)
{
    inbound->count--;
    inbound->size -= part->size;
    free(part);
}

static uint64_t fingerprint_of(const struct envelope *envelope)
{
    struct concatenation place = envelope->concatenation;
    uint64_t hash = (uint64_t)place.reference << 16 | (uint64_t)place.total << 8 | place.number;
    const struct bytes fields[] = {envelope->from.text, envelope->to.text, envelope->udh,
                                   envelope->body};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        hash = bytes_hash(fields[i], hash);
    return hash;
}

static void keep(struct inbound *inbound, struct delivery delivery, const struct envelope *envelope)
{
    buffer_clear(&inbound->encoded);
    envelope_encode(envelope, &inbound->encoded);
    struct inbound_part *part = memory_allocate(1, sizeof(*part) + inbound->encoded.size);
    part->delivery = delivery;
    part->fingerprint = fingerprint_of(envelope);
    part->size = inbound->encoded.size;
    memcpy(part->envelope, inbound->encoded.data, part->size);
    append(&inbound->waiting, part);
    inbound->count++;
    inbound->size += part->size;
}

void inbound_take(struct inbound *inbound, struct delivery delivery, struct envelope *envelope)
{
    if (inbound->count >= MOST_UNCOMMITTED_DELIVERIES || inbound->size >= MOST_KEPT_BYTES) {
        answer(inbound, delivery, RPC_RESULT_CAPACITY);
        return;
    }
    envelope->accepted_at = clock_now();
    envelope->id = message_id_next(inbound->ids, envelope->accepted_at);
    envelope->origin = ORIGIN_PROVIDER;
    envelope->login = envelope->ingress = bytes_of(inbound->statistics->provider);
    envelope->priority = PRIORITY_DEFAULT;
    keep(inbound, delivery, envelope);
}

static void note_stored(const struct inbound *inbound)
{
    if (bytes_of(inbound->settings->forward_url).size > 0)
        inbound->statistics->counters[COUNTER_INBOUND_STORED]++;
    else
        statistics_warn(inbound->statistics, COUNTER_INBOUND_STORED,
                        "an inbound message is kept until forward.mo.url is set");
}

static void settle(struct inbound *inbound, struct inbound_part *part, enum rpc_result result)
{
    if (result == RPC_RESULT_OK)
        note_stored(inbound);
    if (result == RPC_RESULT_OK && part->answered) {
        append(&inbound->stored_late, part);
    } else {
        answer_once(inbound, part, result);
        forget(inbound, part);
    }
}

static void on_reply(void *context, const struct rpc_reply *reply)
{
    struct inbound *inbound = context;
    const struct rpc_report_deliveries_response *response = reply->response;
    inbound->call = NULL;
    if (reply->error != NULL) {
        DL_CONCAT(inbound->offered, inbound->waiting);
        inbound->waiting = inbound->offered;
        inbound->offered = NULL;
        inbound->offer_at = clock_monotonic() + OFFER_AGAIN_AFTER;
    } else {
        for (size_t i = 0; inbound->offered != NULL; i++)
            settle(inbound, take_first(&inbound->offered),
                   i < response->inbound.count ? response->inbound.items[i].result
                                               : RPC_RESULT_UNAVAILABLE);
    }
    inbound->changed(inbound->context);
}

/* Each part that was stored late stands for one repeat. */
static bool take_original(struct inbound *inbound, const struct inbound_part *repeat)
{
    struct inbound_part *original;
    DL_SEARCH_SCALAR(inbound->stored_late, original, fingerprint, repeat->fingerprint);
    if (original == NULL)
        return false;
    DL_DELETE(inbound->stored_late, original);
    forget(inbound, original);
    return true;
}

static void offer(struct inbound *inbound)
{
    const struct provider_settings *settings = inbound->settings;
    struct rpc_report_deliveries_request request = {0};
    size_t bytes = 0;
    arena_reset(&inbound->arena);
    while (inbound->waiting != NULL && request.inbound.count < MOST_OFFERED &&
           bytes < MOST_OFFERED_BYTES) {
        struct inbound_part *part = take_first(&inbound->waiting);
        if (take_original(inbound, part)) {
            answer_once(inbound, part, RPC_RESULT_OK);
            forget(inbound, part);
            continue;
        }
        append(&inbound->offered, part);
        bytes += part->size;
        *ARRAY_ADD(&inbound->arena, request.inbound) = (struct rpc_inbound){
            .envelope = bytes_at(part->envelope, part->size),
            .hold = settings->reassembly_timeout,
        };
    }
    if (inbound->offered != NULL)
        inbound->call = rpc_client_call(inbound->client, RPC_METHOD_REPORT_DELIVERIES, &request,
                                        CALL_TIMEOUT, on_reply, inbound);
}

static void drop_overdue(struct inbound *inbound, struct inbound_part **list, int64_t limit)
{
    while (*list != NULL && (*list)->delivery.answer_by <= limit) {
        struct inbound_part *part = take_first(list);
        answer_once(inbound, part, RPC_RESULT_UNAVAILABLE);
        forget(inbound, part);
    }
}

int64_t inbound_advance(struct inbound *inbound, int64_t now)
{
    drop_overdue(inbound, &inbound->stored_late, now - REPEAT_WITHIN);
    drop_overdue(inbound, &inbound->waiting, now);
    if (inbound->waiting != NULL && inbound->call == NULL && inbound->offer_at <= now) {
        /* A call would wait for the connection, and could then outlive our refusal. */
        if (rpc_client_is_connected(inbound->client))
            offer(inbound);
        else
            inbound->offer_at = now + OFFER_AGAIN_AFTER;
    }

    for (struct inbound_part *part = inbound->offered; part != NULL; part = part->next) {
        if (part->delivery.answer_by > now)
            return part->delivery.answer_by;
        answer_once(inbound, part, RPC_RESULT_UNAVAILABLE);
    }
    if (inbound->waiting == NULL)
        return NEVER;
    return MIN(inbound->waiting->delivery.answer_by, inbound->call ? NEVER : inbound->offer_at);
}

void inbound_free(struct inbound *inbound)
{
    rpc_client_cancel(inbound->call);
    struct inbound_part **lists[] = {&inbound->waiting, &inbound->offered, &inbound->stored_late};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        while (*lists[i] != NULL)
            free(take_first(lists[i]));
    arena_free(&inbound->arena);
    buffer_free(&inbound->encoded);
}
