/* One login fills a bound that all share, and another is served all the same. */
#include "bench.h"

static void start(void)
{
    bench_start("fff");
}

TestSuite(shares, .init = start, .fini = bench_finish);

static struct envelope message_of(const char *login)
{
    struct envelope envelope = message();
    envelope.login = bytes_of(login);
    return envelope;
}

static struct envelope without_listener(const char *login)
{
    struct envelope envelope = message_of(login);
    envelope.receipt_events = 0;
    return envelope;
}

static struct envelope unfinished_part(const char *login)
{
    static uint16_t reference;
    struct envelope envelope = message_of(login);
    envelope.concatenation = (struct concatenation){++reference, true, 2, 1};
    return envelope;
}

/* Returns how many were admitted before the refusal, which must name the bound. */
static int fill(struct envelope (*make)(const char *), const char *login, const char *bound)
{
    for (int count = 0; count <= 2000; count++) {
        struct rpc_admitted admitted = admit(make(login));
        if (admitted.result == RPC_RESULT_OK)
            continue;
        cr_assert_eq(admitted.result, RPC_RESULT_CAPACITY);
        cr_assert_not_null(
            memmem(admitted.reason.data, admitted.reason.size, bound, strlen(bound)));
        return count;
    }
    cr_assert_fail("%s is never refused", login);
    return 0;
}

Test(shares, each_login_gets_nine_tenths_of_what_the_others_left)
{
    bench.settings.sms.pending_capacity = 1000;
    cr_assert_eq(fill(message_of, "first", "sendium.sms.pending.capacity"), 900);
    bench_restart();
    cr_assert_eq(fill(unfinished_part, "second", "sendium.sms.pending.capacity"), 90);
    cr_assert_eq(fill(message_of, "first", "share"), 0);
    cr_assert_eq(fill(message_of, "third", "share"), 9);
    bench_wait(2 * SECOND);
    cr_assert_eq(bench_report().full.kind, ERROR_NONE);

    cr_assert_eq(fill(message_of, "fourth", "the store is full"), 1);
    bench_wait(2 * SECOND);
    cr_assert_eq(bench_report().full.kind, ERROR_CAPACITY);
}

Test(shares, receipts_that_never_come_fill_only_their_own_logins_share)
{
    bench.settings.dlr.capacity = 100;
    cr_assert_eq(fill(message_of, "bad", "sendium.dlr.capacity"), 90);
    struct rpc_select_response selected = select_all();
    uint64_t correlation = 0;
    EACH(item, selected.messages) {
        record(item->id, "a");
        submitted(item->id, "a", PARTS(++correlation));
    }
    cr_assert_eq(depth(STAGE_PENDING), 0);
    bench_restart();

    cr_assert_eq(fill(message_of, "bad", "sendium.dlr.capacity"), 0);
    cr_assert_eq(admit(without_listener("bad")).result, RPC_RESULT_OK);
    cr_assert_eq(fill(message_of, "good", "sendium.dlr.capacity"), 9);
}

Test(shares, messages_without_a_listener_take_nothing_of_the_receipt_store)
{
    bench.settings.dlr.capacity = 10;
    for (int i = 0; i < 50; i++)
        cr_assert_eq(admit(without_listener("bulk")).result, RPC_RESULT_OK);
    cr_assert_eq(admit(message_of("codes")).result, RPC_RESULT_OK);
}

static struct envelope with_every_callback(const char *login)
{
    struct envelope envelope = message_of(login);
    envelope.receipt_events |= RECEIPT_SUBMITTED | RECEIPT_INTERIM;
    return envelope;
}

Test(shares, each_callback_has_a_place_and_stray_receipts_leave_some_to_others)
{
    bench.settings.dlr.capacity = 1000;
    cr_assert_eq(fill(with_every_callback, "bad", "sendium.dlr.capacity"), 300);
    for (uint64_t stray = 1; stray <= 200; stray++)
        receipt(stray << 32, RPC_STATE_DELIVERED);
    cr_assert_eq(fill(message_of, "good", "sendium.dlr.capacity"), 45);
}

static struct envelope long_message(const char *login)
{
    static const char text[20000];
    struct envelope envelope = message_of(login);
    envelope.body = bytes_at(text, sizeof(text));
    return envelope;
}

Test(shares, long_messages_fill_only_their_own_logins_share_of_memory)
{
    bench.settings.profile.pending = bench.settings.profile.router_queue = BACKEND_MEMORY;
    bench.settings.profile.routed_work = bench.settings.profile.receipts = BACKEND_MEMORY;
    bench.settings.sms.pending_memory_limit = 1000000;
    bench_restart();

    cr_assert_geq(fill(long_message, "bad", "sendium.sms.pending.memory-limit"), 40);
    cr_assert_geq(fill(without_listener, "good", "sendium.sms.pending.memory-limit"), 200);
}

Test(shares, callbacks_that_nobody_takes_fill_only_their_own_logins_share_of_memory)
{
    bench.settings.profile.pending = bench.settings.profile.router_queue = BACKEND_MEMORY;
    bench.settings.profile.routed_work = bench.settings.profile.receipts = BACKEND_MEMORY;
    bench.settings.sms.pending_memory_limit = 300000;
    bench.settings.sms.max_age = SECOND;
    bench_restart();

    while (fill(message_of, "bad", "sendium.sms.pending.memory-limit") > 0)
        bench_wait(5 * SECOND);
    cr_assert_eq(depth(STAGE_PENDING), 0);
    cr_assert_eq(admit(message_of("good")).result, RPC_RESULT_OK);
}

static enum rpc_result send_keyed(const char *login)
{
    struct rpc_admit_request request = admit_request(message_of(login));
    struct rpc_idempotency_key *key = ARRAY_ADD(&bench.arena, request.keys);
    *key = (struct rpc_idempotency_key){
        .name = bytes_at(&bench.ids.last_rank, sizeof(bench.ids.last_rank)), .count = 1};
    ARRAY_ADD(&bench.arena, key->verdicts)->parts = 1;
    return ((struct rpc_admit_response *)bench_call(RPC_METHOD_ADMIT, &request))
        ->keys.items->result;
}

Test(shares, idempotency_keys_fill_only_their_own_logins_share)
{
    bench.settings.sms.idempotency_capacity = 100;
    for (int i = 0; i < 90; i++)
        cr_assert_eq(send_keyed("bad"), RPC_RESULT_OK);
    cr_assert_eq(send_keyed("bad"), RPC_RESULT_CAPACITY);
    cr_assert_eq(send_keyed("good"), RPC_RESULT_OK);
}
