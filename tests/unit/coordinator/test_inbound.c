#include "bench.h"
#include "common/checksummed.h"
#include "common/joining.h"
#include "coordinator/step/instance.h"

static void start(void)
{
    bench_start("fff");
}

TestSuite(inbound, .init = start, .fini = bench_finish);

static struct bytes encode(struct envelope envelope)
{
    return admit_request(envelope).admissions.items[0].envelope;
}

/* Part `number` of `total`, or with zeros a whole message. */
static struct envelope from(const char *provider, const char *text, int number, int total)
{
    struct envelope envelope = message();
    envelope.origin = ORIGIN_PROVIDER;
    envelope.login = envelope.ingress = bytes_of(provider);
    envelope.callback_url = (struct bytes){0};
    envelope.body = bytes_of(text);
    envelope.concatenation = (struct concatenation){.total = total, .number = number};
    return envelope;
}

static enum rpc_result deliver(struct envelope envelope)
{
    struct rpc_inbound inbound = {.envelope = encode(envelope), .hold = MINUTE};
    const struct rpc_report_deliveries_response *response =
        bench_call(RPC_METHOD_REPORT_DELIVERIES,
                   &(struct rpc_report_deliveries_request){.inbound = {&inbound, 1}});
    return response->inbound.items[0].result;
}

static struct rpc_claim_outbox_response claim_from(const char *provider, bool moved)
{
    struct bytes name = bytes_of(provider);
    events("nobody");
    struct rpc_claim_outbox_request request = {bench.outbox, .limit = 1000, .providers = {&name, 1},
                                               .moved = {&name, moved}};
    return *(struct rpc_claim_outbox_response *)bench_call(RPC_METHOD_CLAIM_OUTBOX, &request);
}

static void settle(struct rpc_claim_outbox_response claimed, enum rpc_settlement settlement)
{
    struct rpc_settle_outbox_request request = {0};
    EACH(item, claimed.items)
        *ARRAY_ADD(&bench.arena, request.items) = (struct rpc_settled){item->id, settlement, HOUR};
    bench_call(RPC_METHOD_SETTLE_OUTBOX, &request);
}

/* Delivers what is due. Each text is followed by a comma, after a "?" if it is incomplete. */
static const char *texts_from(const char *provider)
{
    const char *texts = "";
    struct rpc_claim_outbox_response claimed = claim_from(provider, false);
    EACH(item, claimed.items) {
        struct envelope envelope;
        struct error error;
        cr_assert(envelope_decode(item->event.envelope, &envelope, &error));
        texts = arena_format(&bench.arena, "%s%.*s%s,", texts, BYTES_ARGUMENTS(envelope.body),
                             item->event.incomplete ? "?" : "");
    }
    settle(claimed, RPC_SETTLEMENT_DONE);
    return texts;
}

static void assert_nothing_is_held(void)
{
    cr_assert_eq(bench.coordinator->stages.receipts.outbox.depth, 0);
    cr_assert_eq(bench.coordinator->step.shares.totals[SHARE_RECEIPTS], 0);
    cr_assert_eq(bench.coordinator->step.shares.totals[SHARE_RECEIPT_BYTES], 0);
}

Test(inbound, a_message_without_a_place_is_kept_until_retention_ends)
{
    bench.settings.dlr.retention = HOUR;
    deliver(from("a", "old", 0, 0));
    bench_wait(40 * MINUTE);
    deliver(from("a", "new", 0, 0));
    cr_assert_str_eq(texts_from("b"), "");
    bench_restart();
    bench_wait(SECOND);
    cr_assert_eq(bench_report().description.inbound.items[0].waited / MINUTE, 40);

    bench_wait(30 * MINUTE);
    cr_assert_eq(bench_report().counters.outbox_dropped, 1);
    cr_assert_str_eq(texts_from("a"), "new,");
    assert_nothing_is_held();
}

Test(inbound, a_store_that_was_down_beyond_retention_waits_for_a_dispatcher)
{
    deliver(from("a", "STOP", 0, 0));
    bench.now += 2 * bench.settings.dlr.retention;
    bench_restart();
    bench_wait(5 * MINUTE);
    cr_assert_str_eq(texts_from("a"), "STOP,");
}

Test(inbound, what_was_put_off_is_due_once_its_url_is_new)
{
    for (int i = 0; i < 600; i++)
        deliver(from("a", "x", 0, 0));
    settle(claim_from("a", false), RPC_SETTLEMENT_RETRY);
    cr_assert_eq(claim_from("a", false).items.count, 0);
    claim_from("a", true);
    cr_assert_eq(claim_from("a", false).items.count, 600);
}

Test(inbound, the_provider_that_holds_the_most_is_the_one_refused)
{
    bench.settings.dlr.capacity = 100;
    int taken = 0;
    for (int i = 0; i < 100; i++)
        taken += deliver(from("a", "x", 0, 0)) == RPC_RESULT_OK;
    cr_assert_eq(taken, 90);
    settle(claim_from("a", false), RPC_SETTLEMENT_EXHAUSTED);
    bench_restart();
    cr_assert_eq(deliver(from("a", "x", 0, 0)), RPC_RESULT_CAPACITY);
    cr_assert_eq(deliver(from("b", "x", 0, 0)), RPC_RESULT_OK);
    cr_assert_eq(admit(message()).result, RPC_RESULT_OK);
}

static const struct receipts_interface *unwatched;
static size_t bytes_moved;

static void watch_repost(struct backend *backend, const struct outbox_record *item)
{
    bytes_moved += item->content.size;
    unwatched->repost(backend, item);
}

static void watch_read(struct backend *backend, struct message_ids ids, struct arena *arena,
                       struct outbox_records *found)
{
    unwatched->read_outbox(backend, ids, arena, found);
    EACH(item, *found)
        bytes_moved += item->content.size;
}

Test(inbound, the_work_for_a_message_grows_only_as_its_parts_do)
{
    /* The bench's durable types are its own copies, so they may be changed. */
    struct backend_type *type =
        (struct backend_type *)bench.coordinator->step.storage.backends[STAGE_RECEIPTS]->type;
    struct receipts_interface watched = *(unwatched = type->receipts);
    watched.repost = watch_repost;
    watched.read_outbox = watch_read;
    type->receipts = &watched;

    const char *expected = ",";
    size_t arrived = 0;
    for (int number = 255; number > 0; number--) {
        const char *text = arena_format(&bench.arena, "%0153d", number);
        struct envelope part = from("a", text, number, 255);
        cr_assert_eq(deliver(part), RPC_RESULT_OK);
        expected = arena_format(&bench.arena, "%s%s", text, expected);
        arrived += encode(part).size;
    }
    type->receipts = unwatched;
    cr_assert_leq(bytes_moved, 5 * arrived);
    cr_assert_str_eq(texts_from("a"), expected);
    assert_nothing_is_held();
}

Test(inbound, a_repeated_part_counts_once_and_another_with_its_number_starts_a_new_message)
{
    deliver(from("a", "1", 1, 3));
    deliver(from("a", "2", 2, 3));
    deliver(from("a", "2", 2, 3));
    deliver(from("a", "1", 1, 3));
    cr_assert_str_eq(texts_from("a"), "");
    deliver(from("a", "b", 2, 3));
    cr_assert_str_eq(texts_from("a"), "12?,");
    deliver(from("a", "c", 3, 3));
    bench_restart();
    bench_wait(2 * MINUTE);
    cr_assert_str_eq(texts_from("a"), "bc?,");
    assert_nothing_is_held();
}

Test(inbound, a_repeated_call_does_not_swallow_the_next_message_of_its_group)
{
    struct envelope first = from("a", "1", 1, 2);
    deliver(first);
    deliver(from("a", "2", 2, 2));
    deliver(first);
    deliver(from("a", "b", 2, 2));
    deliver(from("a", "a", 1, 2));
    cr_assert_str_eq(texts_from("a"), "12,ab,");
}

/* Writes behind the coordinator's back, which learns of it at a restart. */
static void store_item(struct outbox_record item, int64_t depth)
{
    struct backend *backend = bench.coordinator->step.storage.backends[STAGE_RECEIPTS];
    const char *tally = arena_format(&bench.arena, "outbox\t%.*s", BYTES_ARGUMENTS(item.endpoint));
    backend->type->begin(backend);
    backend->type->receipts->settle(backend, item.id);
    backend->type->receipts->post(backend, &item);
    backend->type->ledger->write(backend, &(struct ledger_entry){bytes_of(tally), .number = depth});
    backend->type->commit(backend);
}

static struct bytes seal(const pb_msgdesc_t *descriptor, const void *content)
{
    return arena_copy(&bench.arena,
                      checksummed_encode(descriptor, content, &bench.coordinator->step.scratch));
}

/* As every release has made it. */
static struct message_id id_of_group(struct envelope part)
{
    struct buffer key = {0};
    struct message_id id;
    joining_append_group(&key, part.ingress, &part);
    for (size_t i = 0; i < sizeof(id.bytes); i++)
        id.bytes[i] = (uint8_t)(bytes_hash(buffer_bytes(&key), 1 + i / 8) >> i % 8 * 8);
    buffer_free(&key);
    return id;
}

Test(inbound, the_parts_of_a_damaged_assembly_are_posted_singly)
{
    struct envelope first = from("a", "1", 1, 4);
    deliver(first);
    deliver(from("a", "2", 2, 4));
    store_item((struct outbox_record){id_of_group(first), BYTES("assembling/provider:a"),
                                      bench.now * 1000, .content = BYTES("damaged")},
               1);
    bench_restart();
    bench_wait(2 * MINUTE);
    cr_assert_str_eq(texts_from("a"), "2?,");
    cr_assert_eq(bench.coordinator->stages.receipts.outbox.depth, 0);
}

static void store_former_event(const char *endpoint, struct envelope envelope, int64_t depth)
{
    envelope.callback_url = BYTES("http://old/");
    struct rpc_event event = {.envelope = encode(envelope)};
    store_item((struct outbox_record){envelope.id, bytes_of(endpoint), bench.now * 1000,
                                      .content = seal(RPC_EVENT_FIELDS, &event)},
               depth);
}

Test(inbound, what_the_first_release_stored_reaches_its_owner)
{
    struct envelope over_smpp = message();
    over_smpp.origin = ORIGIN_SMPP;
    over_smpp.login = BYTES("a/b");
    store_former_event("smpp:a/b", over_smpp, 1);
    store_former_event("url:login:web", message(), 1);
    for (int i = 1; i <= 200; i++)
        store_former_event("url:http://old", message(), i);
    store_former_event("url:http://old", from("a", "waiting", 0, 0), 201);
    store_former_event("exhausted", from("a", "given up", 0, 0), 1);
    struct rpc_inbound parts[] = {{.envelope = encode(from("a", "3", 3, 4))},
                                  {.envelope = encode(from("a", "1", 1, 4))}};
    store_item((struct outbox_record){id_of_group(from("a", "", 1, 4)), BYTES("assembling"),
                                      (bench.now + MINUTE) * 1000,
                                      .content = seal(RPC_ASSEMBLY_FIELDS,
                                                      &(struct rpc_assembly){.parts = {parts, 2}})},
               1);
    bench_restart();

    cr_assert_eq(bench.coordinator->step.shares.totals[SHARE_RECEIPTS], 205);
    cr_assert_eq(events("a/b").items.count, 1);
    cr_assert_eq(events(NULL).items.count, 201);
    deliver(from("a", "2", 2, 4));
    deliver(from("a", "4", 4, 4));
    bench_call(RPC_METHOD_REPLAY_OUTBOX, &(struct rpc_replay_outbox_request){0});
    cr_assert_str_eq(texts_from("a"), "waiting,1234,given up,");
    assert_nothing_is_held();
}
