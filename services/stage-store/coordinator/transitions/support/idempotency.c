#include "transitions/support/idempotency.h"

#include "pending/key_count.h"
#include "queries/capacity.h"

#define KEY_LIFE DAY
#define EVERYONE BYTES("")

enum {
    LONGEST_DIGEST = 64,
    VERDICT_SIZE = 32,       /* kept, with its result, and without any sentence */
    KEPT_MESSAGE_SIZE = 256, /* in memory, of a message that has a key to itself */
};

bool idempotency_check(const struct rpc_admit_request *request, struct error *error)
{
    uint64_t end = 0;
    EACH(key, request->keys) {
        bool in_order = key->first >= end;
        end = (uint64_t)key->first + key->count;
        if (!in_order || end > request->admissions.count || key->name.size == 0 ||
            key->name.size > LONGEST_DIGEST || key->fingerprint.size > LONGEST_DIGEST ||
            key->verdicts.count < key->count)
            return FAIL(error, ERROR_INVALID, "an idempotency key is malformed");
    }
    return true;
}

static struct bytes note_key(struct stages *stages, const struct rpc_idempotency_key *key)
{
    buffer_clear(&stages->step->scratch);
    buffer_append_u8(&stages->step->scratch, 'i');
    buffer_append(&stages->step->scratch, key->name);
    return arena_copy(&stages->step->arena, buffer_bytes(&stages->step->scratch));
}

struct note_keys idempotency_notes(struct stages *stages, const struct rpc_admit_request *request)
{
    struct note_keys keys = {0};
    EACH(key, request->keys)
        *ARRAY_ADD(&stages->step->arena, keys) = note_key(stages, key);
    if (keys.count > 0)
        *ARRAY_ADD(&stages->step->arena, keys) = key_count_note(&stages->pending, EVERYONE);
    return keys;
}

static void admit_none(struct keyed_request request, enum rpc_result result, struct bytes reason)
{
    for (size_t i = 0; i < request.key->count; i++) {
        request.admitted[i].result = result;
        request.admitted[i].reason = reason;
    }
}

static void refuse(struct stages *stages, struct call *call, struct keyed_request request,
                   const struct error *error)
{
    request.result->result = protocol_result_of(error->kind);
    request.result->reason = arena_copy(call->arena, bytes_of(error->text));
    admit_none(request, request.result->result, request.result->reason);
    stages->step->counters.refused += request.key->count;
}

/* Ingress repeats a call that was not answered, and the same ids show that it is this one. */
static bool is_same_attempt(struct keyed_request request, const struct rpc_kept_answer *kept)
{
    return kept->results.count > 0 && kept->results.count == request.key->count &&
           message_id_equal(kept->results.items->id, request.admitted->id);
}

static void answer_from_note(struct call *call, struct keyed_request request,
                             const struct pending_note *note, size_t *recalled)
{
    struct rpc_kept_answer kept;
    struct error error;
    admit_none(request, RPC_RESULT_CONFLICT, BYTES("its idempotency key was used before"));
    if (!protocol_decode(RPC_KEPT_ANSWER_FIELDS, note->value, &kept, call->arena, &error)) {
        log_error("the answer kept for an idempotency key is damaged");
        request.result->is_repeat = true;
        return;
    }
    if (!bytes_equal(kept.fingerprint, request.key->fingerprint)) {
        request.result->result = RPC_RESULT_CONFLICT;
        return;
    }
    /* The response is read after the transaction, and the note's bytes, have gone. */
    struct rpc_kept_answer copy;
    protocol_copy(RPC_KEPT_ANSWER_FIELDS, &kept, &copy, call->arena);
    *recalled += note->value.size;
    if (is_same_attempt(request, &copy)) {
        memcpy(request.admitted, copy.results.items,
               copy.results.count * sizeof(*request.admitted));
        return;
    }
    request.result->is_repeat = true;
    request.result->earlier = copy;
}

/* Brings the counts up to date. Keys come in runs of one party, so this is rare. */
static void count_kept(struct stages *stages, struct key_totals *totals)
{
    if (totals->uncounted == 0)
        return;
    int64_t expires_at = stages->step->now + KEY_LIFE;
    key_count_add(&stages->pending, key_count_note(&stages->pending, EVERYONE), totals->uncounted,
                  expires_at);
    key_count_add(&stages->pending, key_count_note(&stages->pending, totals->party),
                  totals->uncounted, expires_at);
    totals->uncounted = 0;
}

static int64_t read_count(struct stages *stages, struct bytes party,
                          const struct key_totals *totals)
{
    struct bytes key = key_count_note(&stages->pending, party);
    notes_load(&stages->pending, (struct note_keys){&key, 1});
    return key_count_read(&stages->pending, key) + (int64_t)totals->uncounted;
}

/* Keys stay for a day whatever is sent, so in memory they leave a quarter to other messages. */
static bool fits_in_memory(struct stages *stages, int64_t size, int64_t held)
{
    const struct settings *settings = stages->step->settings;
    int64_t left = room_left(stages) - settings->sms.pending_memory_limit / 4;
    return left >= size && !share_is_spent(held * KEPT_MESSAGE_SIZE, left);
}

static bool has_room(struct stages *stages, struct keyed_request request, struct key_totals *totals,
                     struct error *error)
{
    if (!bytes_equal(request.party, totals->party))
        count_kept(stages, totals);
    totals->party = request.party;

    const struct settings *settings = stages->step->settings;
    int64_t left = settings->sms.idempotency_capacity - read_count(stages, EVERYONE, totals);
    int64_t held = read_count(stages, request.party, totals);
    if (left < (int64_t)request.key->verdicts.count || share_is_spent(held, left))
        return FAIL(error, ERROR_CAPACITY,
                    "no more idempotency keys can be kept (sendium.idempotency.capacity)");

    size_t size = 0;
    EACH(verdict, request.key->verdicts)
        size += VERDICT_SIZE + verdict->detail.size;
    struct demand demand = {.is_message = true, .bytes = room_weigh_record(stages->step, size)};
    if (!profile_is_durable(&settings->profile) && !fits_in_memory(stages, demand.bytes, held))
        return FAIL(error, ERROR_CAPACITY,
                    "no more idempotency keys can be kept (sendium.sms.pending.memory-limit)");
    return shares_allow(stages, NULL, demand, error);
}

bool idempotency_begin(struct stages *stages, struct call *call, struct keyed_request request,
                       struct key_totals *totals)
{
    const struct pending_note *note = notes_find(&stages->pending, note_key(stages, request.key));
    struct error error;
    if (note == NULL) {
        if (request.key->count == 0 || has_room(stages, request, totals, &error))
            return true;
    } else if (totals->recalled < MOST_RESPONSE_BYTES) {
        answer_from_note(call, request, note, &totals->recalled);
        return false;
    } else {
        error_set(&error, ERROR_UNAVAILABLE, "too many large requests are being repeated");
    }
    refuse(stages, call, request, &error);
    return false;
}

void idempotency_keep(struct stages *stages, struct keyed_request request,
                      struct key_totals *totals)
{
    const struct rpc_idempotency_key *key = request.key;
    size_t refused = 0;
    for (size_t i = 0; i < key->count; i++)
        refused += request.admitted[i].result != RPC_RESULT_OK;
    if (refused == key->count)
        return;

    struct rpc_kept_answer kept = {.fingerprint = key->fingerprint,
                                   .verdicts = {key->verdicts.items, key->verdicts.count},
                                   .results = {request.admitted, key->count}};
    struct pending_note note = {.key = note_key(stages, key),
                                .expires_at = stages->step->now + KEY_LIFE};
    buffer_clear(&stages->step->scratch);
    protocol_encode(RPC_KEPT_ANSWER_FIELDS, &kept, &stages->step->scratch);
    note.value = arena_copy(&stages->step->arena, buffer_bytes(&stages->step->scratch));
    notes_write(&stages->pending, &note);
    room_take(stages->step, room_weigh_record(stages->step, note.value.size));
    totals->uncounted += key->verdicts.count;
}

void idempotency_end(struct stages *stages, struct key_totals *totals)
{
    count_kept(stages, totals);
}
