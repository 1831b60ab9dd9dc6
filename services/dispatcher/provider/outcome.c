#include "provider/outcome.h"

struct bytes outcome_error_code(struct pair_list map, struct bytes theirs)
{
    int64_t number;
    int64_t key;
    bool numeric = bytes_to_integer(theirs, &number);
    EACH(pair, map)
        if (bytes_is(theirs, pair->key) ||
            (numeric && bytes_to_integer(bytes_of(pair->key), &key) && key == number))
            return bytes_of(pair->value);
    return theirs;
}

/* That a repeat came too late or was refused says nothing of the attempt that got no answer. */
static bool is_unknown(const struct work *work)
{
    return (work->ending == RPC_ENDING_EXPIRED || work->ending == RPC_ENDING_REJECTED) &&
           work_is_in_doubt(work);
}

void outcome_report(const struct work *work, const struct provider_settings *settings,
                    struct statistics *statistics, struct rpc_batch *completions)
{
    static const enum counter counters[] = {
        [RPC_ENDING_SUBMITTED] = COUNTER_OUTCOMES_SUBMITTED,
        [RPC_ENDING_REJECTED] = COUNTER_OUTCOMES_REJECTED,
        [RPC_ENDING_EXPIRED] = COUNTER_OUTCOMES_EXPIRED,
        [RPC_ENDING_FAILED] = COUNTER_OUTCOMES_FAILED,
        [RPC_ENDING_UNANSWERED] = COUNTER_OUTCOMES_UNANSWERED,
    };
    bool unknown = is_unknown(work);
    enum rpc_ending ending = unknown ? RPC_ENDING_UNANSWERED : work->ending;
    statistics->counters[counters[ending]]++;

    struct arena *arena;
    size_t size = work->encoded.size + work->part_count * sizeof(struct part) + 256;
    struct rpc_complete_request *request = rpc_batch_add(completions, size, &arena);
    struct rpc_outcome *outcome = ARRAY_ADD(arena, request->outcomes);
    *outcome = (struct rpc_outcome){
        .id = work->key.id,
        .generation = work->key.generation,
        .destination = bytes_of(statistics->provider),
        .ending = ending,
        .sent_at = work->sent_at,
        .status = work->status,
        .reason = bytes_of(unknown ? WORK_UNANSWERED_REASON : work->reason),
        .reports = work->reports,
        .recipient = work->envelope.to.text,
    };
    if (work->reports && envelope_has_listener(&work->envelope))
        outcome->envelope = work->encoded;
    if (work->status != 0) {
        struct bytes code = bytes_of(arena_format(arena, "%03u", work->status));
        outcome->error = arena_copy(arena, outcome_error_code(settings->response_errors, code));
    }
    for (const struct part *part = work->parts; outcome->parts.count < work->part_count; part++)
        *ARRAY_ADD(arena, outcome->parts) = (struct rpc_part){
            .provider_id = bytes_at(part->provider_id, part->provider_id_size),
            .correlation = part->correlation,
        };
}
