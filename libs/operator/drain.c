#include "operator/drain.h"

#include "operator/diagnosis.h"

#include <inttypes.h>

static uint64_t count_messages(const struct rpc_describe_response *state)
{
    return state->stages.count > 0 ? state->stages.items[0].depth : 0;
}

bool drain_is_under_way(const struct rpc_describe_response *state)
{
    /* A store that cannot read its storage describes no stages, which is not an empty one. */
    return state->draining && state->stages.count > 0;
}

uint64_t drain_count_outstanding(const struct rpc_describe_response *state)
{
    return count_messages(state) + state->awaited_receipts + state->outbox;
}

void drain_explain(const struct rpc_describe_response *state, struct instance_list instances,
                   struct buffer *line)
{
    buffer_format(
        line, "waiting for %" PRIu64 " messages, %" PRIu64 " receipts and %" PRIu64 " outbox items",
        count_messages(state), state->awaited_receipts, state->outbox);
    if (state->unroutable > 0)
        buffer_format(line, "; %" PRIu64 " messages have no route", state->unroutable);
    EACH(provider, state->providers) {
        if (provider->paused || provider->binds == 0)
            buffer_format(line, "; %.*s is %s", BYTES_ARGUMENTS(provider->name),
                          provider->paused ? "paused" : "not bound");
    }
    struct arena arena = {0};
    struct diagnosis diagnosis = {0};
    diagnose_applications(&diagnosis, state, instances, &arena);
    EACH(finding, diagnosis.findings)
        buffer_format(line, "; %s", finding->text);
    arena_free(&arena);
}
