#include "provider/receipts.h"

#include "base/clock.h"
#include "provider/outcome.h"

enum {
    LONGEST_RECEIPT_FIELD = 512,
    LONGEST_ADDRESS = 64,
};

struct uncommitted_receipt {
    struct uncommitted_receipt *prev, *next;
    struct delivery delivery;
};

static void answer(struct receipts *receipts, struct delivery delivery, enum rpc_result result)
{
    delivery_answer(delivery, result, receipts->transport, receipts->statistics);
}

static void await_commit(struct receipts *receipts, struct delivery delivery)
{
    struct uncommitted_receipt *kept = NEW(struct uncommitted_receipt);
    kept->delivery = delivery;
    DL_APPEND(receipts->all, kept);
    if (receipts->unanswered == NULL)
        receipts->unanswered = kept;
    receipts->count++;
}

static void settle_first(struct receipts *receipts, enum rpc_result result)
{
    struct uncommitted_receipt *first = receipts->all;
    ENSURE(first != NULL);
    if (receipts->unanswered == first) {
        answer(receipts, first->delivery, result);
        receipts->unanswered = first->next;
    }
    DL_DELETE(receipts->all, first);
    free(first);
    receipts->count--;
}

static void report(struct receipts *receipts, struct rpc_receipt receipt)
{
    struct bytes text = bytes_head(receipt.text, LONGEST_RECEIPT_FIELD);
    struct bytes code = bytes_head(receipt.error, LONGEST_RECEIPT_FIELD);
    struct arena *arena;
    struct rpc_complete_request *batch =
        rpc_batch_add(receipts->completions, text.size + code.size + 384, &arena);
    receipt.provider = bytes_of(receipts->statistics->provider);
    receipt.received_at = clock_now();
    receipt.provider_id = arena_copy(arena, bytes_head(receipt.provider_id, PROVIDER_ID_LONGEST));
    receipt.error = arena_copy(arena, outcome_error_code(receipts->settings->receipt_errors, code));
    receipt.text = arena_copy(arena, text);
    receipt.from = arena_copy(arena, bytes_head(receipt.from, LONGEST_ADDRESS));
    receipt.to = arena_copy(arena, bytes_head(receipt.to, LONGEST_ADDRESS));
    *ARRAY_ADD(arena, batch->receipts) = receipt;
}

void receipts_take(struct receipts *receipts, struct delivery delivery,
                   const struct rpc_receipt *receipt)
{
    if (receipts->count >= MOST_UNCOMMITTED_DELIVERIES || receipts->all != receipts->unanswered) {
        answer(receipts, delivery, RPC_RESULT_UNAVAILABLE);
        return;
    }
    report(receipts, *receipt);
    await_commit(receipts, delivery);
}

static void count_receipt(struct statistics *statistics, const struct rpc_receipt *receipt,
                          int64_t latency)
{
    if (!receipt->final)
        statistics->counters[COUNTER_RECEIPTS_INTERIM]++;
    else if (receipt->state == RPC_STATE_DELIVERED)
        statistics->counters[COUNTER_RECEIPTS_DELIVERED]++;
    else
        statistics->counters[COUNTER_RECEIPTS_FAILED]++;
    if (latency >= 0)
        histogram_observe(&statistics->receipt_latency, latency * 1000);
}

void receipts_completed(struct receipts *receipts, const struct rpc_complete_request *request,
                        const struct rpc_complete_response *response)
{
    for (size_t i = 0; i < request->receipts.count; i++) {
        struct rpc_receipt_result result = {.result = RPC_RESULT_UNAVAILABLE};
        if (i < response->receipts.count)
            result = response->receipts.items[i];
        if (result.result == RPC_RESULT_OK)
            count_receipt(receipts->statistics, &request->receipts.items[i], result.latency);
        settle_first(receipts, result.result);
    }
}

int64_t receipts_advance(struct receipts *receipts, int64_t now)
{
    while (receipts->unanswered != NULL && receipts->unanswered->delivery.answer_by <= now) {
        answer(receipts, receipts->unanswered->delivery, RPC_RESULT_UNAVAILABLE);
        receipts->unanswered = receipts->unanswered->next;
    }
    return receipts->unanswered ? receipts->unanswered->delivery.answer_by : NEVER;
}

void receipts_free(struct receipts *receipts)
{
    struct uncommitted_receipt *receipt;
    struct uncommitted_receipt *following;
    DL_FOREACH_SAFE(receipts->all, receipt, following)
        free(receipt);
}
