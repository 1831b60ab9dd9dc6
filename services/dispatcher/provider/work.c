#include "provider/work.h"

#include "base/clock.h"

static void keep_envelope(struct work *work, struct bytes encoded, bool known)
{
    if (encoded.size > 0)
        memcpy(work->storage, encoded.data, encoded.size);
    work->encoded = bytes_at(work->storage, encoded.size);

    struct error error;
    if (!envelope_decode(work->encoded, &work->envelope, &error)) {
        work->envelope = (struct envelope){0};
        work_fail(work, RPC_ENDING_FAILED, error.text);
    }
    work->standing = standing_of(&work->envelope, known);
}

struct work *work_create(const struct rpc_work *claimed, struct bytes envelope, int64_t now)
{
    struct work *work = memory_allocate(1, sizeof(*work) + envelope.size);
    work->key = (struct work_key){claimed->id, claimed->generation};
    work->reports = claimed->reports;
    work->expires_at = now + claimed->lifetime;
    keep_envelope(work, envelope, claimed->attempts != 0);
    return work;
}

struct work *work_filter(struct work *work, struct routing *filters, const char *provider)
{
    if (work->parts != NULL)
        return work; /* it passed them before it began */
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
    filtered->filtered = true;
    keep_envelope(filtered, buffer_bytes(&encoded), work->standing.known);
    buffer_free(&encoded);
    free(work);
    return filtered;
}

static void free_parts(struct work *work)
{
    if (work->parts != &work->only_part)
        free(work->parts);
}

void work_free(struct work *work)
{
    free_parts(work);
    free(work->reason);
    free(work);
}

void work_set_parts(struct work *work, size_t count)
{
    free_parts(work);
    work->parts = count == 1 ? &work->only_part : memory_allocate(count, sizeof(struct part));
    work->part_count = count;
    work->accepted = work->committed = 0;
    for (size_t i = 0; i < count; i++)
        work->parts[i] = (struct part){.work = work, .in_doubt = work->claimed_in_doubt};
}

void part_set_provider_id(struct part *part, struct bytes id)
{
    part->provider_id_size = (uint8_t)MIN(id.size, sizeof(part->provider_id));
    if (part->provider_id_size > 0)
        memcpy(part->provider_id, id.data, part->provider_id_size);
}

void work_fail(struct work *work, enum rpc_ending ending, const char *reason)
{
    if (work_has_failed(work))
        return;
    work->ending = ending;
    work->reason = string_copy(reason);
}

void work_reject(struct work *work, uint32_t status, const char *reason)
{
    if (!work_has_failed(work))
        work->status = status;
    work_fail(work, RPC_ENDING_REJECTED, reason);
}

bool work_is_in_doubt(const struct work *work)
{
    for (size_t i = 0; i < work->part_count; i++)
        if (work->parts[i].in_doubt && work->parts[i].state != PART_ACCEPTED)
            return true;
    return work->parts == NULL && work->claimed_in_doubt;
}

int64_t work_lifetime(const struct work *work, int64_t now)
{
    int64_t left = work->expires_at - now;
    if (work->envelope.expires_at == 0 || work->envelope.expiry_is_relative)
        return left;
    int64_t by_wall_clock = work->envelope.expires_at - clock_now();
    return MIN(left, by_wall_clock);
}

void work_delay(struct work *work, int64_t delay, int64_t now)
{
    int64_t lifetime = work_lifetime(work, now);
    work->due_at = now + MIN(delay, lifetime);
    work->waits_here = false;
}

void work_delay_briefly(struct work *work, int64_t delay, int64_t now)
{
    work_delay(work, delay, now);
    work->waits_here = true;
}
