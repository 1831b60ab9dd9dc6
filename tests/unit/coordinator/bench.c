#include "bench.h"

#include "base/collections.h"
#include "base/log.h"
#include "config/config.h"

struct bench bench;

const char *const durable_profiles[] = {"fmm", "ffm", "fmf", "fff", "fmmp", "ffmp", "fmfp", "fffp"};

static struct lasting {
    struct backend_type type;
    struct backend *backend;
    enum commit_fault fault;
} lasting[BACKEND_KIND_COUNT];

static struct backend *open_lasting(struct lasting *store, const struct settings *settings,
                                    struct error *error)
{
    if (store->backend == NULL)
        store->backend = backend_type_find("memory")->open(settings, error);
    store->backend->type = &store->type;
    return store->backend;
}

static struct backend *open_file(const struct settings *settings, struct error *error)
{
    return open_lasting(&lasting[BACKEND_FILE], settings, error);
}

static struct backend *open_postgresql(const struct settings *settings, struct error *error)
{
    return open_lasting(&lasting[BACKEND_POSTGRESQL], settings, error);
}

static void keep_open(struct backend *backend)
{
    (void)backend;
}

static void commit_with_fault(struct backend *backend)
{
    struct lasting *store = CONTAINER_OF(backend->type, struct lasting, type);
    const struct backend_type *memory = backend_type_find("memory");
    (store->fault == COMMIT_FAILS ? memory->rollback : memory->commit)(backend);
    if (store->fault != COMMIT_WORKS)
        error_set(&backend->failure, ERROR_UNAVAILABLE, "the test failed this commit");
    store->fault = COMMIT_WORKS;
}

void bench_fail_next_commit(enum backend_kind backend, enum commit_fault fault)
{
    lasting[backend].fault = fault;
}

static struct call *step(struct step_input input)
{
    input.now = (bench.now + bench.clock_error) * 1000;
    input.monotonic = bench.now;
    input.stopping = bench.stopping;
    return coordinator_step(bench.coordinator, &input);
}

void bench_wait(int64_t duration)
{
    for (int64_t end = bench.now + duration;;) {
        int64_t next = coordinator_next_step(bench.coordinator);
        bench.now = MAX(bench.now, MIN(next, end));
        if (next > end)
            return;
        step((struct step_input){0});
    }
}

void bench_disconnect(uint32_t peer)
{
    step((struct step_input){.departed = {&peer, 1}});
}

void bench_restart(void)
{
    if (bench.coordinator != NULL)
        coordinator_destroy(bench.coordinator);
    const struct backend_type *types[STAGE_COUNT];
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        enum backend_kind kind = profile_backend(&bench.settings.profile, stage);
        types[stage] = kind == BACKEND_MEMORY ? backend_type_find("memory") : &lasting[kind].type;
    }
    bench.coordinator = coordinator_create(&bench.settings, types, (uint64_t)bench.now);
    bench.router = bench.outbox = 0;
    bench_wait(10);
}

static enum backend_kind kind_of(char letter)
{
    return letter == 'f' ? BACKEND_FILE : letter == 'p' ? BACKEND_POSTGRESQL : BACKEND_MEMORY;
}

void bench_start(const char *profile)
{
    log_configure("test", LOG_LEVEL_ERROR, false);
    for (enum backend_kind kind = BACKEND_FILE; kind < BACKEND_KIND_COUNT; kind++) {
        lasting[kind] = (struct lasting){.type = *backend_type_find("memory")};
        lasting[kind].type.open = kind == BACKEND_FILE ? open_file : open_postgresql;
        lasting[kind].type.close = keep_open;
        lasting[kind].type.commit = commit_with_fault;
    }
    struct problems problems = {0};
    bench = (struct bench){.config = config_parse(BYTES(""), &problems), .now = 20000 * DAY};
    problems_free(&problems);
    bench.settings = bench.config->settings;
    bench.settings.profile = (struct profile){
        .name = profile,
        .pending = kind_of(profile[0]),
        .router_queue = kind_of(profile[1]),
        .routed_work = kind_of(profile[2]),
        .receipts = kind_of(profile[profile[3] != '\0' ? 3 : 0]),
    };
    bench_restart();
}

void bench_finish(void)
{
    coordinator_destroy(bench.coordinator);
    for (enum backend_kind kind = BACKEND_FILE; kind < BACKEND_KIND_COUNT; kind++) {
        if (lasting[kind].backend != NULL)
            backend_type_find("memory")->close(lasting[kind].backend);
    }
    config_free(bench.config);
    arena_free(&bench.arena);
}

static struct call *make_call(enum rpc_method method, const void *request)
{
    struct call *call = ARENA_NEW(&bench.arena, struct call, 1);
    call->method = method;
    call->request = request;
    call->response =
        arena_allocate(&bench.arena, 1, protocol_size_of(rpc_method_describe(method)->response));
    call->arena = &bench.arena;
    call->peer = 1;
    return call;
}

void bench_call_together(const struct bench_request *requests, size_t count)
{
    struct step_input input = {0};
    for (size_t i = 0; i < count; i++) {
        struct call *call = make_call(requests[i].method, requests[i].request);
        DL_APPEND(input.calls, call);
    }
    bench.now++;
    for (const struct call *call = step(input); call != NULL; call = call->next)
        count -= call->failure.kind == ERROR_NONE;
    cr_assert_eq(count, 0);
}

struct call *bench_try(enum rpc_method method, const void *request)
{
    struct call *call = make_call(method, request);
    struct step_input input = {0};
    DL_APPEND(input.calls, call);
    bench.now++;
    cr_assert_eq(step(input), call);
    if (call->failure.kind == ERROR_UNAVAILABLE)
        bench.router = bench.outbox = 0;
    return call;
}

void *bench_call(enum rpc_method method, const void *request)
{
    struct call *call = bench_try(method, request);
    cr_assert_eq(call->failure.kind, ERROR_NONE, "%s", call->failure.text);
    return call->response;
}

struct coordinator_report bench_report(void)
{
    struct coordinator_report report;
    coordinator_report(bench.coordinator, &bench.arena, &report);
    return report;
}

uint64_t depth(enum stage stage)
{
    return bench_report().description.stages.items[stage].depth;
}

struct envelope message(void)
{
    return (struct envelope){
        .id = message_id_next(&bench.ids, bench.now),
        .login = BYTES("web"),
        .from.text = BYTES("Shop"),
        .to.text = BYTES("447700900123"),
        .body = BYTES("hello"),
        .priority = PRIORITY_DEFAULT,
        .accepted_at = bench.now,
        .receipt_events = RECEIPT_ANY_FINAL,
        .callback_url = BYTES("http://127.0.0.1:9/receipt"),
    };
}

struct rpc_admit_request admit_request(struct envelope envelope)
{
    struct buffer encoded = {0};
    envelope_encode(&envelope, &encoded);
    struct rpc_admit_request request = {0};
    *ARRAY_ADD(&bench.arena, request.admissions) = (struct rpc_admission){
        .envelope = arena_copy(&bench.arena, buffer_bytes(&encoded)), .hold = 30 * SECOND};
    buffer_free(&encoded);
    return request;
}

struct rpc_admitted admit(struct envelope envelope)
{
    struct rpc_admit_request request = admit_request(envelope);
    return ((struct rpc_admit_response *)bench_call(RPC_METHOD_ADMIT, &request))->results.items[0];
}

struct message_id admit_one(void)
{
    struct rpc_admitted admitted = admit(message());
    cr_assert_eq(admitted.result, RPC_RESULT_OK);
    return admitted.id;
}

static uint64_t attach(struct rpc_attach_request request)
{
    request.holder = BYTES("test");
    return ((struct rpc_attach_response *)bench_call(RPC_METHOD_ATTACH, &request))->session;
}

struct rpc_select_response select_with(struct rpc_select_request select)
{
    struct rpc_record_destinations_request no_routes = {.select = select};
    struct rpc_record_destinations_response *response =
        bench_call(RPC_METHOD_RECORD_DESTINATIONS, &no_routes);
    return response->selected;
}

struct rpc_select_response select_all(void)
{
    bench.router = attach((struct rpc_attach_request){.role = RPC_ROLE_ROUTER});
    return select_with((struct rpc_select_request){.session = bench.router, .limit = 1000});
}

struct rpc_record_destinations_request record_request(struct message_id id,
                                                      const char *destinations)
{
    struct rpc_record_destinations_request request = {0};
    struct rpc_route *route = ARRAY_ADD(&bench.arena, request.routes);
    route->id = id;
    route->verdict = destinations != NULL ? RPC_VERDICT_ROUTED : RPC_VERDICT_UNROUTABLE;
    for (struct bytes rest = bytes_of(destinations), name; bytes_split(&rest, BYTES(","), &name);)
        *ARRAY_ADD(&bench.arena, route->destinations) =
            (struct rpc_destination){.name = name, .reports = rest.data == NULL};
    return request;
}

struct rpc_recorded record(struct message_id id, const char *destinations)
{
    struct rpc_record_destinations_request request = record_request(id, destinations);
    struct rpc_record_destinations_response *response =
        bench_call(RPC_METHOD_RECORD_DESTINATIONS, &request);
    return response->results.items[0];
}

size_t route_all(const char *destinations)
{
    struct rpc_select_response selected = select_all();
    EACH(item, selected.messages)
        cr_assert_eq(record(item->id, destinations).result, RPC_RESULT_OK);
    return selected.messages.count;
}

uint64_t lease(const char *provider, struct rpc_work_key *held, size_t count)
{
    return attach((struct rpc_attach_request){.role = RPC_ROLE_PROVIDER,
                                              .provider = bytes_of(provider),
                                              .binds = 1,
                                              .held = {held, count}});
}

struct rpc_claim_work_response claim(uint64_t session, uint32_t limit)
{
    struct rpc_claim_work_request request = {.session = session, .limit = limit};
    return *(struct rpc_claim_work_response *)bench_call(RPC_METHOD_CLAIM_WORK, &request);
}

struct rpc_complete_request complete_request(struct message_id id, const char *provider,
                                             const uint64_t *correlations)
{
    struct rpc_complete_request request = {0};
    struct rpc_outcome *outcome = ARRAY_ADD(&bench.arena, request.outcomes);
    *outcome = (struct rpc_outcome){.id = id,
                                    .destination = bytes_of(provider),
                                    .sent_at = bench.now - SECOND,
                                    .reports = true};
    for (; *correlations != 0; correlations++)
        *ARRAY_ADD(&bench.arena, outcome->parts) = (struct rpc_part){.correlation = *correlations};
    return request;
}

void submitted(struct message_id id, const char *provider, const uint64_t *correlations)
{
    struct rpc_complete_request request = complete_request(id, provider, correlations);
    bench_call(RPC_METHOD_COMPLETE, &request);
}

void receipt(uint64_t correlation, enum rpc_state state)
{
    struct rpc_receipt item = {.correlation = correlation,
                               .provider = BYTES("a"),
                               .state = state,
                               .final = state != RPC_STATE_ENROUTE,
                               .received_at = bench.now};
    bench_call(RPC_METHOD_REPORT_DELIVERIES,
               &(struct rpc_report_deliveries_request){.receipts = {&item, 1}});
}

struct rpc_claim_outbox_response events(const char *login)
{
    bench.outbox = attach((struct rpc_attach_request){.role = RPC_ROLE_OUTBOX});
    struct rpc_claim_outbox_request request = {
        .session = bench.outbox, .limit = 1000, .login = bytes_of(login)};
    struct rpc_claim_outbox_response *response = bench_call(RPC_METHOD_CLAIM_OUTBOX, &request);
    struct rpc_settle_outbox_request settle = {0};
    EACH(item, response->items)
        *ARRAY_ADD(&bench.arena, settle.items) = (struct rpc_settled){.id = item->id};
    bench_call(RPC_METHOD_SETTLE_OUTBOX, &settle);
    return *response;
}

enum rpc_progress progress(struct message_id id)
{
    struct rpc_read_messages_response *response = bench_call(
        RPC_METHOD_READ_MESSAGES,
        &(struct rpc_read_messages_request){.messages = {&(struct rpc_reference){id}, 1}});
    cr_assert_eq(response->messages.items[0].result, RPC_RESULT_OK);
    return response->messages.items[0].status.progress;
}

enum rpc_result cancel(struct message_id id)
{
    struct rpc_cancel_response *response =
        bench_call(RPC_METHOD_CANCEL,
                   &(struct rpc_cancel_request){.messages = {&(struct rpc_reference){id}, 1}});
    return response->results.items[0].result;
}
