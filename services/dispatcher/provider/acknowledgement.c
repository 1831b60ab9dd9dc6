#include "provider/acknowledgement.h"

#include "base/clock.h"

#define ANSWER_WITHIN (4 * SECOND)

struct delivery delivery_of(struct delivery_key key)
{
    return (struct delivery){key, .answer_by = clock_monotonic() + ANSWER_WITHIN};
}

void delivery_answer(struct delivery delivery, enum rpc_result result, struct transport *transport,
                     struct statistics *statistics)
{
    enum delivery_verdict refusal =
        result == RPC_RESULT_INVALID ? DELIVERY_INVALID : DELIVERY_REPEAT;
    enum delivery_verdict verdict = result == RPC_RESULT_OK ? DELIVERY_STORED : refusal;
    transport->type->acknowledge(transport, delivery.key, verdict);
    if (verdict == DELIVERY_REPEAT)
        statistics->counters[COUNTER_REFUSED_UNSTORED]++;
}
