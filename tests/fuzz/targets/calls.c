/*
 * Calls to a coordinator that holds a few messages, each as a method's number, the seconds that
 * pass first, a length and a request. Whatever a confused service asks, every call is answered
 * once.
 */
#include "fuzz.h"

#include "base/collections.h"
#include "config/config.h"
#include "coordinator/coordinator.h"

enum {
    MESSAGES = 3,
    IN_SESSION = 0x80, /* in a method's number: the call is made in the latest session */
};

struct store {
    struct coordinator *coordinator;
    struct arena *arena;
    int64_t now;
    size_t unanswered;
    struct rpc_detach_request latest; /* a message that has a session and nothing else */
};

static void take_answers(struct store *store, const struct call *answered)
{
    struct buffer encoded = {0};
    for (const struct call *call = answered; call != NULL; call = call->next) {
        ENSURE(store->unanswered-- > 0);
        if (call->failure.kind != ERROR_NONE)
            continue;
        protocol_encode(rpc_method_describe(call->method)->response, call->response, &encoded);
        if (call->method == RPC_METHOD_ATTACH)
            store->latest.session = ((const struct rpc_attach_response *)call->response)->session;
    }
    buffer_free(&encoded);
}

static void step(struct store *store, struct call *calls)
{
    struct step_input input = {.now = store->now * 1000, .monotonic = store->now, .calls = calls};
    take_answers(store, coordinator_step(store->coordinator, &input));
}

static void make_call(struct store *store, enum rpc_method method, const void *request)
{
    size_t response_size = protocol_size_of(rpc_method_describe(method)->response);
    struct call *call = ARENA_NEW(store->arena, struct call, 1), *calls = NULL;
    *call = (struct call){.method = method, .request = request, .arena = store->arena, .peer = 1};
    call->response = arena_allocate(store->arena, 1, response_size);
    DL_APPEND(calls, call);
    store->unanswered++;
    step(store, calls);
}

static void admit_samples(struct store *store)
{
    struct rpc_admit_request *request = ARENA_NEW(store->arena, struct rpc_admit_request, 1);
    struct buffer encoded = {0};
    for (unsigned number = 1; number <= MESSAGES; number++) {
        struct envelope envelope = fuzz_sample((uint8_t)number);
        buffer_clear(&encoded);
        envelope_encode(&envelope, &encoded);
        ARRAY_ADD(store->arena, request->admissions)->envelope =
            arena_copy(store->arena, buffer_bytes(&encoded));
    }
    buffer_free(&encoded);
    make_call(store, RPC_METHOD_ADMIT, request);
}

static void play_call(struct store *store, struct reader *script)
{
    uint8_t number = reader_u8(script);
    enum rpc_method method = (enum rpc_method)(number % IN_SESSION % RPC_METHOD_COUNT);
    store->now += reader_u8(script) * SECOND;

    struct buffer joined = {0};
    buffer_append(&joined, reader_bytes(script, reader_u8(script)));
    bool routes = method == RPC_METHOD_RECORD_DESTINATIONS;
    if ((number & IN_SESSION) && !routes)
        protocol_encode(RPC_DETACH_REQUEST_FIELDS, &store->latest, &joined);
    struct bytes encoded = arena_copy(store->arena, buffer_bytes(&joined));
    buffer_free(&joined);

    const pb_msgdesc_t *descriptor = rpc_method_describe(method)->request;
    void *request = arena_allocate(store->arena, 1, protocol_size_of(descriptor));
    struct error error;
    if (!protocol_decode(descriptor, encoded, request, store->arena, &error))
        return;
    if ((number & IN_SESSION) && routes)
        ((struct rpc_record_destinations_request *)request)->select.session = store->latest.session;
    make_call(store, method, request);
}

void fuzz(struct bytes input, struct arena *arena)
{
    static const struct config *defaults;
    if (defaults == NULL)
        defaults = config_parse(BYTES(""), &(struct problems){0});
    const struct backend_type *types[STAGE_COUNT];
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        types[stage] = backend_type_find("memory");

    struct store store = {.arena = arena, .now = FUZZ_NOW};
    store.coordinator = coordinator_create(&defaults->settings, types, 0);
    do
        step(&store, NULL);
    while (coordinator_next_step(store.coordinator) <= store.now);
    admit_samples(&store);
    for (struct reader script = reader_of(input); script.rest.size > 0 && !script.failed;)
        play_call(&store, &script);

    store.now += 30 * DAY;
    step(&store, NULL);
    take_answers(&store, coordinator_destroy(store.coordinator));
    ENSURE(store.unanswered == 0);
}
