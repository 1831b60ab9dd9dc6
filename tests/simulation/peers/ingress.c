/* Admits messages and parts, some under idempotency keys, and repeats its calls. */
#include "model/image.h"
#include "peers/peer.h"

#define REPEAT_WINDOW (4 * SECOND)

static struct envelope make_envelope(void)
{
    return (struct envelope){
        .login = BYTES("web"),
        .from.text = BYTES("Shop"),
        .to.text = BYTES("447700900123"),
        .priority = (uint8_t)draw(PRIORITY_COUNT),
        .accepted_at = world.now,
        .expires_at = one_in(5) ? world.now + draw(8 * SECOND) : 0,
        .not_before_is_relative = world.clock_steps,
        .expiry_is_relative = world.clock_steps,
        .receipt_events = RECEIPT_ANY_FINAL,
    };
}

static struct envelope make_message(void)
{
    struct envelope envelope = make_envelope();
    /* Some are longer than a page of the database. */
    envelope.body = bytes_of(arena_format(&world.arena, "%*u", one_in(20) ? 6000 : 8, draw(1000)));
    envelope.not_before = one_in(5) ? world.now + draw(5 * SECOND) : 0;
    envelope.callback_url = BYTES(CALLBACK_URL "/receipt");
    return envelope;
}

/* Of few groups and fewer texts, so that parts meet, repeat and contradict each other. */
static struct envelope make_part(void)
{
    struct envelope envelope = make_envelope();
    uint8_t total = (uint8_t)(2 + draw(2)), number = (uint8_t)(1 + draw(total));
    envelope.origin = ORIGIN_SMPP;
    envelope.login = BYTES(SMPP_LOGIN);
    envelope.concatenation =
        (struct concatenation){.reference = total, .total = total, .number = number};
    envelope.body = bytes_of(arena_format(&world.arena, "part %u.%d", number, one_in(4)));
    return envelope;
}

static struct key *choose_key(void)
{
    if (model.keys.count > 0 && one_in(2))
        return model.keys.items[model.keys.count - 1 - draw(MIN(model.keys.count, 8))];
    struct key *key = ARENA_NEW(&world.arena, struct key, 1);
    key->name = bytes_of(arena_format(&world.arena, "key %zu", model.keys.count));
    return *ADD(model.keys) = key;
}

static const struct rpc_admit_request *make_request(void)
{
    struct rpc_admit_request *request = NEW_REQUEST(rpc_admit_request);
    struct key *key = one_in(4) ? choose_key() : NULL;
    uint32_t size = 1 + draw(3);
    for (uint32_t i = 0; i < size; i++) {
        struct message *message =
            model_add(key == NULL && one_in(3) ? make_part() : make_message());
        message->key = key;
        message->request = request;
        *ADD(request->admissions) = (struct rpc_admission){message->encoded, .hold = HOLD};
    }
    if (key != NULL) {
        *ADD(request->keys) = (struct rpc_idempotency_key){
            .name = key->name,
            .fingerprint = one_in(5) ? BYTES("another request") : BYTES("a request"),
            .count = size,
            .verdicts = {ARENA_NEW(&world.arena, struct rpc_ingress_verdict, size), size},
        };
    }
    return request;
}

static struct message *message_at(const struct rpc_admit_request *request, size_t index)
{
    struct envelope envelope;
    struct error error;
    ENSURE(envelope_decode(request->admissions.items[index].envelope, &envelope, &error));
    return model_find(envelope.id);
}

static bool may_repeat(const struct rpc_admit_request *request)
{
    /* A store that has lost its memory cannot know that a part was joined, and need not. */
    for (size_t i = 0; i < request->admissions.count; i++) {
        const struct message *message = message_at(request, i);
        if (message->lost && message->envelope.concatenation.number > 0)
            return false;
    }
    return world.now <= message_at(request, 0)->envelope.accepted_at + REPEAT_WINDOW;
}

static void act(struct peer *peer)
{
    const struct rpc_admit_request *request = peer->unanswered;
    if (request != NULL && !may_repeat(request))
        request = NULL;
    if (request == NULL && !world.calm)
        request = make_request();
    peer->unanswered = request;
    if (request != NULL)
        peer_call(peer, RPC_METHOD_ADMIT, request);
}

/* False if the key kept the request from being carried out. */
static bool check_key(const struct rpc_admit_request *request, const struct rpc_key_result *result)
{
    const struct message *first = message_at(request, 0);
    const struct rpc_admit_request *earlier = first->key->used_by;
    if (result->result == RPC_RESULT_OK && !result->is_repeat) {
        REQUIRE(earlier == NULL || earlier == request || first->lost || first->stored_at == 0,
                RULE_KEY, "the key of %s was forgotten", first->name);
        return true;
    }
    if (result->result == RPC_RESULT_CAPACITY ||
        (earlier == NULL && !profile_is_durable(&world.settings.profile)))
        return false;
    REQUIRE(earlier != NULL && earlier != request, RULE_KEY,
            "the key of %s was kept without its messages", first->name);
    bool same = bytes_equal(earlier->keys.items->fingerprint, request->keys.items->fingerprint);
    REQUIRE(result->is_repeat == same, RULE_KEY, "the key of %s is taken for another request's",
            first->name);
    REQUIRE(!same || message_id_equal(result->earlier.results.items->id,
                                      message_at(earlier, 0)->envelope.id),
            RULE_KEY, "the key of %s is answered with another id", first->name);
    count(FIGURE_REPEATED_KEYS);
    return false;
}

static void check_admitted(struct message *message, const struct rpc_admitted *result)
{
    trace("%s is admitted with result %d", message->name, result->result);
    if (result->result != RPC_RESULT_OK) {
        REQUIRE(message->stored_at == 0 || message->lost, RULE_REPEAT,
                "%s is refused although it is stored", message->name);
        count(FIGURE_REFUSED);
        if (memmem(result->reason.data, result->reason.size, "reserve", strlen("reserve")) != NULL)
            count(FIGURE_DISK_FULL);
        return;
    }
    struct message *named = model_find(result->id);
    REQUIRE(named->stored_at != 0, RULE_ACKNOWLEDGE, "%s is acknowledged and not stored",
            named->name);
    if (named != message) {
        REQUIRE(message->stored_at == 0 && message->envelope.concatenation.number > 0 &&
                    bytes_equal(named->envelope.body, message->envelope.body) &&
                    named->envelope.concatenation.reference ==
                        message->envelope.concatenation.reference,
                RULE_MULTIPART, "%s is acknowledged as %s", message->name, named->name);
        count(FIGURE_REPEATED_PARTS);
    }
    if (!named->acknowledged)
        count(FIGURE_ACKNOWLEDGED);
    named->acknowledged = true;
}

static void check(struct peer *peer, const struct call *call, bool heard)
{
    const struct rpc_admit_request *request = call->request;
    const struct rpc_admit_response *response = call->response;
    if (request->keys.count == 0 || check_key(request, response->keys.items)) {
        for (size_t i = 0; i < request->admissions.count; i++)
            check_admitted(message_at(request, i), &response->results.items[i]);
    }
    /* An answer that comes too late is followed by a repeat as well. */
    if (heard && !mishap(5))
        peer->unanswered = NULL;
}

const struct role ingress_role = {.act = act, .check = check};
