#include "dispatcher/work.h"

/* The store keeps one number of attempts for us. It holds both of our counts. */
enum {
    UNANSWERED_SHIFT = 24,
    MOST_REFUSALS = (1 << UNANSWERED_SHIFT) - 1,
};

static void keep_envelope(struct work *work, struct bytes encoded)
{
    if (encoded.size > 0)
        memcpy(work->storage, encoded.data, encoded.size);
    work->encoded = bytes_at(work->storage, encoded.size);

    struct error error;
    if (!envelope_decode(work->encoded, &work->envelope, &error)) {
        work->envelope = (struct envelope){0};
        work_fail(work, RPC_ENDING_FAILED, error.text);
    }
}

struct work *work_create(const struct rpc_work *claimed, int64_t now)
{
    struct work *work = memory_allocate(1, sizeof(*work) + claimed->envelope.size);
    work->key = (struct work_key){claimed->id, claimed->generation};
    work->reports = claimed->reports;
    work->expires_at = now + claimed->lifetime;
    work->refusals = claimed->attempts & MOST_REFUSALS;
    work->unanswered = claimed->attempts >> UNANSWERED_SHIFT;
    keep_envelope(work, claimed->envelope);
    return work;
}

struct work *work_filter(struct work *work, struct routing *filters, const char *provider)
{
    struct routing_request request = {.envelope = &work->envelope};
    struct decision decision = routing_filter(filters, provider, &request);
    if (decision.verdict == ROUTING_REJECTED)
        work_fail(work, RPC_ENDING_REJECTED, decision.reason);
    if (work_has_failed(work) || decision.rewritten == NULL)
        return work;

    struct buffer encoded = {0};
    envelope_encode(decision.rewritten, &encoded);
    struct work *filtered = memory_allocate(1, sizeof(*work) + encoded.size);
    *filtered = *work;
    keep_envelope(filtered, buffer_bytes(&encoded));
    buffer_free(&encoded);
    free(work);
    return filtered;
}

void work_free(struct work *work)
{
    if (work->parts != &work->only_part)
        free(work->parts);
    free(work->reason);
    free(work);
}

void work_set_parts(struct work *work, size_t count)
{
    work->parts = count == 1 ? &work->only_part : memory_allocate(count, sizeof(struct part));
    work->part_count = count;
    for (size_t i = 0; i < count; i++)
        work->parts[i] = (struct part){.work = work, .unanswered = work->unanswered};
}

void work_fail(struct work *work, enum rpc_ending ending, const char *reason)
{
    if (work_has_failed(work))
        return;
    work->ending = ending;
    work->reason = string_copy(reason);
}

struct rpc_returned work_returned(const struct work *work, int64_t now)
{
    uint32_t attempts = MIN(work->refusals, (uint32_t)MOST_REFUSALS) |
                        MIN(work->unanswered, (uint32_t)UINT8_MAX) << UNANSWERED_SHIFT;
    /* The store keeps attempts only with a delay, and the cap on resends depends on them. */
    int64_t least_delay = work->unanswered > 0 ? 1 : 0;
    return (struct rpc_returned){
        .id = work->key.id,
        .generation = work->key.generation,
        .delay = MAX(work->due_at - now, least_delay),
        .attempts = attempts,
        .reroute = work->reroute,
    };
}
