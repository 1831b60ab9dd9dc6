#include "coordinator/admission.h"

#include "coordinator/idempotency.h"
#include "coordinator/multipart.h"
#include "coordinator/state.h"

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

void admission_store(struct coordinator *coordinator, const struct envelope *envelope,
                     struct bytes encoded, int64_t held_until)
{
    struct message_times times = message_times_of(coordinator, envelope);
    struct pending_message message = {
        .id = envelope->id,
        .place.priority = envelope->priority,
        .expires_at = times.expires_at,
        .sender = party_name(coordinator, envelope),
        .envelope = encoded,
    };
    selection_admit(coordinator, &message, envelope, MAX(times.not_before, held_until));
}

static void refuse(struct coordinator *coordinator, struct call *call, struct rpc_admitted *result,
                   const struct error *error)
{
    result->result = protocol_result_of(error->kind);
    result->reason = arena_copy(call->arena, bytes_of(error->text));
    coordinator->counters.refused++;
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
static void load_what_may_be_known(struct coordinator *coordinator, struct candidates candidates,
                                   struct note_keys keys)
{
    struct tally *newest = &coordinator->sources.newest;
    struct message_ids ids = {0};
    EACH(candidate, candidates) {
        if (!candidate->is_valid)
            continue;
        const struct envelope *envelope = &candidate->envelope;
        int64_t rank = (int64_t)message_id_rank(envelope->id);
        candidate->may_be_known =
            rank <= newest->value || predates_epoch(coordinator, envelope->id);
        if (rank > newest->value)
            tally_add(coordinator, newest, rank - newest->value);
        if (candidate->may_be_known) {
            *ARRAY_ADD(&coordinator->arena, ids) = envelope->id;
            *ARRAY_ADD(&coordinator->arena, keys) = alias_key(coordinator, envelope->id);
        }
        if (envelope->concatenation.number > 0)
            *ARRAY_ADD(&coordinator->arena, keys) = multipart_group_key(coordinator, envelope);
    }
    sources_load(coordinator, ids);
    statuses_load(coordinator, ids);
    notes_load(coordinator, keys);
}

static bool is_known(struct coordinator *coordinator, struct message_id id,
                     struct message_id *acknowledged)
{
    struct alias alias;
    if (alias_find(coordinator, id, &alias)) {
        *acknowledged = alias.acknowledged;
        return true;
    }
    return sources_contain(coordinator, id) || statuses_find(coordinator, id) != NULL;
}

static bool has_room(struct coordinator *coordinator, const struct candidate *candidate,
                     struct error *error)
{
    if (coordinator->stopping)
        return FAIL(error, ERROR_UNAVAILABLE, "the gateway is stopping");
    if (coordinator->draining)
        return FAIL(error, ERROR_UNAVAILABLE, "the gateway is draining");

    const struct party *party =
        party_obtain(coordinator, party_name(coordinator, &candidate->envelope));
    uint64_t max_queued = candidate->admission->max_queued;
    if (max_queued > 0 && (uint64_t)party->holds[SHARE_MESSAGES].value >= max_queued)
        return FAIL(error, ERROR_CAPACITY, "this login has too many messages queued (maxQueued)");
    struct demand demand = {.is_message = true,
                            .has_own_limit = max_queued > 0,
                            .places = candidate->weight.places,
                            .bytes = candidate->weight.taken + candidate->weight.promised};
    return shares_allow(coordinator, party, demand, error);
}

static void make_room(struct coordinator *coordinator, struct candidates candidates)
{
    int64_t bytes = 0;
    EACH(candidate, candidates) {
        if (!candidate->is_valid)
            continue;
        candidate->weight = room_weigh_message(coordinator, &candidate->envelope,
                                               candidate->admission->envelope.size);
        bytes += candidate->weight.taken + candidate->weight.promised;
    }
    room_make(coordinator, shares_room_for(coordinator, bytes));
}

static void admit_each(struct coordinator *coordinator, struct call *call,
                       struct candidate *candidate, const struct candidate *end)
{
    for (; candidate < end; candidate++) {
        const struct envelope *envelope = &candidate->envelope;
        struct rpc_admitted *result = candidate->result;
        struct error error;
        if (!candidate->is_valid ||
            (candidate->may_be_known && is_known(coordinator, envelope->id, &result->id)))
            continue;
        if (!has_room(coordinator, candidate, &error)) {
            refuse(coordinator, call, result, &error);
            continue;
        }
        if (envelope->concatenation.number > 0 && candidate->admission->hold > 0)
            result->id = multipart_admit(coordinator, envelope, candidate->admission);
        else
            admission_store(coordinator, envelope, candidate->admission->envelope, 0);
        coordinator->counters.admitted++;
        coordinator->step.admitted = true;
    }
}

/* One for each admission. Those that cannot be read have their results. */
static struct candidates read_candidates(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_admit_request *request = call->request;
    struct rpc_admit_response *response = call->response;
    size_t count = request->admissions.count;
    response->results.items = ARENA_NEW(call->arena, struct rpc_admitted, count);
    response->results.count = count;

    struct candidates candidates = {ARENA_NEW(&coordinator->arena, struct candidate, count), count};
    for (size_t i = 0; i < count; i++) {
        struct candidate *candidate = &candidates.items[i];
        struct error error;
        candidate->admission = &request->admissions.items[i];
        candidate->result = &response->results.items[i];
        candidate->is_valid = decode(candidate->admission->envelope, &candidate->envelope, &error);
        if (candidate->is_valid)
            candidate->result->id = candidate->envelope.id;
        else
            refuse(coordinator, call, candidate->result, &error);
    }
    return candidates;
}

void admission_admit(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_admit_request *request = call->request;
    struct rpc_admit_response *response = call->response;
    if (!idempotency_check(request, &call->failure))
        return;
    if (call->deadline != 0 && call->deadline <= coordinator->monotonic) {
        error_set(&call->failure, ERROR_UNAVAILABLE,
                  "the admission reached the store after its deadline");
        return;
    }
    struct candidates candidates = read_candidates(coordinator, call);
    make_room(coordinator, candidates);
    load_what_may_be_known(coordinator, candidates, idempotency_notes(coordinator, request));

    struct candidate *next = candidates.items;
    struct key_totals totals = {0};
    EACH(key, request->keys) {
        struct candidate *first = candidates.items + key->first;
        admit_each(coordinator, call, next, first);
        next = first + key->count;

        struct keyed_request keyed = {.key = key,
                                      .result = ARRAY_ADD(call->arena, response->keys),
                                      .admitted = response->results.items + key->first};
        if (key->count > 0)
            keyed.party = party_name(coordinator, &first->envelope);
        if (idempotency_begin(coordinator, call, keyed, &totals)) {
            admit_each(coordinator, call, first, next);
            idempotency_keep(coordinator, keyed, &totals);
        }
    }
    idempotency_end(coordinator, &totals);
    admit_each(coordinator, call, next, candidates.items + candidates.count);
}
