#include "dispatcher/receipts.h"

#include "base/clock.h"
#include "dispatcher/dialect.h"

enum {
    LONGEST_RECEIPT_FIELD = 512,
    LONGEST_ADDRESS = 64, /* as in data_sm */
};

struct uncommitted_receipt {
    struct uncommitted_receipt *prev, *next;
    struct delivery delivery;
};

static void answer(struct receipts *receipts, struct delivery delivery, enum rpc_result result)
{
    delivery_answer(delivery, result, receipts->binds, receipts->statistics);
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

/*
 * An intermediate notification tells of one attempt, whatever word it uses. A word that we do not
 * know may mean anything, so the message goes on waiting for one that we do.
 */
static bool is_final(const struct provider_settings *settings, const struct smpp_pdu *pdu,
                     enum smpp_state state)
{
    if (state == SMPP_STATE_NONE)
        return false;
    if (state == SMPP_STATE_ACCEPTED)
        return settings->accepted_is_final;
    bool intermediate = (pdu->esm_class & SMPP_ESM_TYPE_MASK) == SMPP_ESM_INTERMEDIATE;
    return state == SMPP_STATE_DELIVERED || (state != SMPP_STATE_ENROUTE && !intermediate);
}

static enum rpc_state state_to_report(enum smpp_state state, bool final)
{
    if (state == SMPP_STATE_NONE)
        return RPC_STATE_UNKNOWN;
    return final && state == SMPP_STATE_ACCEPTED ? RPC_STATE_DELIVERED : (enum rpc_state)state;
}

static void report(struct receipts *receipts, const struct smpp_pdu *pdu,
                   const struct smpp_receipt *receipt)
{
    const struct provider_settings *settings = receipts->settings;
    struct bytes id = dialect_receipt_id(settings, receipt);
    struct bytes text = bytes_head(pdu->short_message, LONGEST_RECEIPT_FIELD);
    struct bytes code = bytes_head(receipt->error, LONGEST_RECEIPT_FIELD);
    bool final = is_final(settings, pdu, receipt->state);

    struct arena *arena;
    struct rpc_complete_request *batch =
        rpc_batch_add(receipts->completions, text.size + code.size + 384, &arena);
    if (code.size == 0 && receipt->network_error.size == 3)
        code = bytes_of(arena_format(
            arena, "%03d", receipt->network_error.data[1] << 8 | receipt->network_error.data[2]));
    *ARRAY_ADD(arena, batch->receipts) = (struct rpc_receipt){
        .correlation = dialect_receipt_correlation(settings, id),
        .provider_id = arena_copy(arena, bytes_head(id, SMPP_MESSAGE_ID_LONGEST)),
        .provider = bytes_of(receipts->statistics->provider),
        .state = state_to_report(receipt->state, final),
        .final = final,
        .error = arena_copy(arena, dialect_error_code(settings->receipt_errors, code)),
        .text = arena_copy(arena, text),
        .received_at = clock_now(),
        .from = arena_copy(arena, bytes_head(pdu->source.text, LONGEST_ADDRESS)),
        .to = arena_copy(arena, bytes_head(pdu->destination.text, LONGEST_ADDRESS)),
    };
}

void receipts_take(struct receipts *receipts, struct delivery delivery,
                   const struct smpp_pdu *request)
{
    if (receipts->count >= MOST_UNCOMMITTED_DELIVERIES || receipts->all != receipts->unanswered) {
        answer(receipts, delivery, RPC_RESULT_UNAVAILABLE);
        return;
    }
    struct smpp_pdu pdu = *request;
    pdu.short_message = dialect_receipt_text(receipts->settings, request, &receipts->text);
    struct smpp_receipt receipt;
    if (!smpp_receipt_parse(&pdu, &receipt)) {
        statistics_warn(receipts->statistics, COUNTER_REFUSED_UNREADABLE,
                        "a receipt has no id or no state");
        answer(receipts, delivery, RPC_RESULT_INVALID);
        return;
    }
    report(receipts, &pdu, &receipt);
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
    buffer_free(&receipts->text);
}
