#include "coordinator/idempotency.h"

#include "coordinator/key_count.h"
#include "coordinator/state.h"

#define KEY_LIFE DAY

enum {
    LONGEST_DIGEST = 64,
    VERDICT_SIZE = 32, /* kept, with its result, and without any sentence */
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

static struct bytes note_key(struct coordinator *coordinator, const struct rpc_idempotency_key *key)
{
    buffer_clear(&coordinator->scratch);
    buffer_append_u8(&coordinator->scratch, 'i');
    buffer_append(&coordinator->scratch, key->name);
    return arena_copy(&coordinator->arena, buffer_bytes(&coordinator->scratch));
}

struct note_keys idempotency_notes(struct coordinator *coordinator,
                                   const struct rpc_admit_request *request)
{
    struct note_keys keys = {0};
    EACH(key, request->keys)
        *ARRAY_ADD(&coordinator->arena, keys) = note_key(coordinator, key);
    if (keys.count > 0)
        *ARRAY_ADD(&coordinator->arena, keys) = KEY_COUNT_NOTE;
    return keys;
}

static void admit_none(struct keyed_request request, enum rpc_result result, struct bytes reason)
{
    for (size_t i = 0; i < request.key->count; i++) {
        request.admitted[i].result = result;
        request.admitted[i].reason = reason;
    }
}

static void refuse(struct coordinator *coordinator, struct call *call, struct keyed_request request,
                   const struct error *error)
{
    request.result->result = protocol_result_of(error->kind);
    request.result->reason = arena_copy(call->arena, bytes_of(error->text));
    admit_none(request, request.result->result, request.result->reason);
    coordinator->counters.refused += request.key->count;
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

static bool has_room(struct coordinator *coordinator, const struct rpc_idempotency_key *key,
                     const struct key_totals *totals, struct error *error)
{
    const struct settings *settings = coordinator->settings;
    if (key_count_read(coordinator) + (int64_t)(totals->kept + key->verdicts.count) >
        settings->sms.idempotency_capacity)
        return FAIL(error, ERROR_CAPACITY,
                    "no more idempotency keys can be kept (sendium.idempotency.capacity)");

    size_t size = 0;
    EACH(verdict, key->verdicts)
        size += VERDICT_SIZE + verdict->detail.size;
    /* Keys stay for a day whatever is sent, so in memory they leave a quarter to other messages. */
    if (!profile_is_durable(&settings->profile))
        size += (size_t)settings->sms.pending_memory_limit / 4;
    struct demand demand = {.is_message = true, .bytes = room_weigh_record(coordinator, size)};
    return shares_allow(coordinator, NULL, demand, error);
}

bool idempotency_begin(struct coordinator *coordinator, struct call *call,
                       struct keyed_request request, struct key_totals *totals)
{
    const struct pending_note *note = notes_find(coordinator, note_key(coordinator, request.key));
    struct error error;
    if (note == NULL) {
        if (request.key->count == 0 || has_room(coordinator, request.key, totals, &error))
            return true;
    } else if (totals->recalled < MOST_RESPONSE_BYTES) {
        answer_from_note(call, request, note, &totals->recalled);
        return false;
    } else {
        error_set(&error, ERROR_UNAVAILABLE, "too many large requests are being repeated");
    }
    refuse(coordinator, call, request, &error);
    return false;
}

void idempotency_keep(struct coordinator *coordinator, struct keyed_request request,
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
    struct pending_note note = {.key = note_key(coordinator, key),
                                .expires_at = coordinator->now + KEY_LIFE};
    buffer_clear(&coordinator->scratch);
    protocol_encode(RPC_KEPT_ANSWER_FIELDS, &kept, &coordinator->scratch);
    note.value = arena_copy(&coordinator->arena, buffer_bytes(&coordinator->scratch));
    notes_write(coordinator, &note);
    totals->kept += key->verdicts.count;
}

void idempotency_end(struct coordinator *coordinator, const struct key_totals *totals)
{
    if (totals->kept > 0)
        key_count_add(coordinator, totals->kept, coordinator->now + KEY_LIFE);
}
