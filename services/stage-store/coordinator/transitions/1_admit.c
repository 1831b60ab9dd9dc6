/* Request -> pending. Admit takes each message once, or refuses it with the reason. */
#include "queries/capacity.h"
#include "receipts/statuses.h"
#include "transitions/support/idempotency.h"
#include "transitions/transitions.h"

struct candidate {
    const struct rpc_admission *admission;
    struct rpc_admitted *result;
    struct envelope envelope;
    struct weight weight;
    bool is_valid;
    bool may_be_known;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

static void refuse(struct stages *stages, struct call *call, struct rpc_admitted *result,
                   const struct error *error)
{
    result->result = protocol_result_of(error->kind);
    result->reason = arena_copy(call->arena, bytes_of(error->text));
    stages->step->counters.refused++;
}

static bool decode(struct bytes encoded, struct envelope *envelope, struct error *error)
{
    if (!envelope_decode(encoded, envelope, error)) {
        if (error->kind == ERROR_CORRUPT)
            error->kind = ERROR_INVALID;
        return false;
    }
    if (message_id_rank(envelope->id) - 1 >= INT64_MAX)
        return FAIL(error, ERROR_INVALID, "the message's id is not a UUIDv7");
    if (envelope->origin == ORIGIN_PROVIDER)
        return FAIL(error, ERROR_INVALID, "an inbound message cannot be admitted");
    return true;
}

/*
 * Ids rise, so nearly every one is higher than all before it and is certainly new. Only the rest,
 * which are retries or come from an ingress that lags, are looked up, together with `keys`.
 */
static void load_what_may_be_known(struct stages *stages, struct candidates candidates,
                                   struct note_keys keys)
{
    struct tally *newest = &stages->pending.newest;
    struct message_ids ids = {0};
    EACH(candidate, candidates) {
        if (!candidate->is_valid)
            continue;
        const struct envelope *envelope = &candidate->envelope;
        int64_t rank = (int64_t)message_id_rank(envelope->id);
        candidate->may_be_known =
            rank <= newest->value || predates_epoch(stages->step, envelope->id);
        if (rank > newest->value)
            tally_add(stages->step, newest, rank - newest->value);
        if (candidate->may_be_known) {
            *ARRAY_ADD(&stages->step->arena, ids) = envelope->id;
            *ARRAY_ADD(&stages->step->arena, keys) = alias_key(&stages->pending, envelope->id);
        }
        if (envelope->concatenation.number > 0)
            *ARRAY_ADD(&stages->step->arena, keys) = join_parts_group_key(stages, envelope);
    }
    pending_load(&stages->pending, ids);
    statuses_load(&stages->receipts, ids);
    notes_load(&stages->pending, keys);
}

static bool is_known(struct stages *stages, struct message_id id, struct message_id *acknowledged)
{
    struct alias alias;
    if (alias_find(&stages->pending, id, &alias)) {
        *acknowledged = alias.acknowledged;
        return true;
    }
    return pending_contains(&stages->pending, id) || statuses_find(&stages->receipts, id) != NULL;
}

static bool has_room(struct stages *stages, const struct candidate *candidate, struct error *error)
{
    if (stages->step->stopping)
        return FAIL(error, ERROR_UNAVAILABLE, "the gateway is stopping");
    if (stages->draining)
        return FAIL(error, ERROR_UNAVAILABLE, "the gateway is draining");

    const struct party *party =
        party_obtain(stages->step, party_name(stages->step, &candidate->envelope));
    uint64_t max_queued = candidate->admission->max_queued;
    if (max_queued > 0 && (uint64_t)party->holds[SHARE_MESSAGES].value >= max_queued)
        return FAIL(error, ERROR_CAPACITY, "this login has too many messages queued (maxQueued)");
    struct demand demand = {.is_message = true,
                            .has_own_limit = max_queued > 0,
                            .places = candidate->weight.places,
                            .bytes = candidate->weight.taken + candidate->weight.promised};
    return shares_allow(stages, party, demand, error);
}

static void make_room(struct stages *stages, struct candidates candidates)
{
    int64_t bytes = 0;
    EACH(candidate, candidates) {
        if (!candidate->is_valid)
            continue;
        candidate->weight = room_weigh_message(stages->step, &candidate->envelope,
                                               candidate->admission->envelope.size);
        bytes += candidate->weight.taken + candidate->weight.promised;
    }
    forget_for_room(stages, shares_room_for(stages, bytes));
}

static void admit_each(struct stages *stages, struct call *call, struct candidate *candidate,
                       const struct candidate *end)
{
    for (; candidate < end; candidate++) {
        const struct envelope *envelope = &candidate->envelope;
        struct rpc_admitted *result = candidate->result;
        struct error error;
        if (!candidate->is_valid ||
            (candidate->may_be_known && is_known(stages, envelope->id, &result->id)))
            continue;
        if (!has_room(stages, candidate, &error)) {
            refuse(stages, call, result, &error);
            continue;
        }
        if (envelope->concatenation.number > 0 && candidate->admission->hold > 0)
            result->id = join_parts_admit(stages, envelope, candidate->admission);
        else
            select_on_arrival(stages, envelope, candidate->admission->envelope, 0);
        stages->step->counters.admitted++;
        stages->step->admitted = true;
    }
}

/* One for each admission. Those that cannot be read have their results. */
static struct candidates read_candidates(struct stages *stages, struct call *call)
{
    const struct rpc_admit_request *request = call->request;
    struct rpc_admit_response *response = call->response;
    size_t count = request->admissions.count;
    response->results.items = ARENA_NEW(call->arena, struct rpc_admitted, count);
    response->results.count = count;

    struct candidates candidates = {ARENA_NEW(&stages->step->arena, struct candidate, count),
                                    count};
    for (size_t i = 0; i < count; i++) {
        struct candidate *candidate = &candidates.items[i];
        struct error error;
        candidate->admission = &request->admissions.items[i];
        candidate->result = &response->results.items[i];
        candidate->is_valid = decode(candidate->admission->envelope, &candidate->envelope, &error);
        if (candidate->is_valid)
            candidate->result->id = candidate->envelope.id;
        else
            refuse(stages, call, candidate->result, &error);
    }
    return candidates;
}

void admit_messages(struct stages *stages, struct call *call)
{
    const struct rpc_admit_request *request = call->request;
    struct rpc_admit_response *response = call->response;
    if (!idempotency_check(request, &call->failure))
        return;
    if (call->deadline != 0 && call->deadline <= stages->step->monotonic) {
        error_set(&call->failure, ERROR_UNAVAILABLE,
                  "the admission reached the store after its deadline");
        return;
    }
    struct candidates candidates = read_candidates(stages, call);
    make_room(stages, candidates);
    load_what_may_be_known(stages, candidates, idempotency_notes(stages, request));

    struct candidate *next = candidates.items;
    struct key_totals totals = {0};
    EACH(key, request->keys) {
        struct candidate *first = candidates.items + key->first;
        admit_each(stages, call, next, first);
        next = first + key->count;

        struct keyed_request keyed = {.key = key,
                                      .result = ARRAY_ADD(call->arena, response->keys),
                                      .admitted = response->results.items + key->first};
        if (key->count > 0)
            keyed.party = party_name(stages->step, &first->envelope);
        if (idempotency_begin(stages, call, keyed, &totals)) {
            admit_each(stages, call, first, next);
            idempotency_keep(stages, keyed, &totals);
        }
    }
    idempotency_end(stages, &totals);
    admit_each(stages, call, next, candidates.items + candidates.count);
}
