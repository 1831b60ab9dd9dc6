#include "dispatcher/delivery.h"

#include "base/clock.h"

#define ANSWER_WITHIN (4 * SECOND)

struct delivery delivery_of(uint64_t connection, const struct smpp_pdu *request)
{
    return (struct delivery){connection, request->command, request->sequence,
                             .answer_by = clock_monotonic() + ANSWER_WITHIN};
}

void delivery_respond(struct delivery delivery, uint32_t status, struct binds *binds)
{
    struct smpp_pdu request = {.command = delivery.command, .sequence = delivery.sequence};
    struct smpp_pdu response = smpp_response_to(&request, status);
    binds_respond(binds, delivery.connection, &response);
}

void delivery_answer(struct delivery delivery, enum rpc_result result, struct binds *binds,
                     struct statistics *statistics)
{
    uint32_t refusal = result == RPC_RESULT_INVALID ? SMPP_RX_P_APPN : SMPP_RX_T_APPN;
    uint32_t status = result == RPC_RESULT_OK ? SMPP_ROK : refusal;
    delivery_respond(delivery, status, binds);
    if (status == SMPP_RX_T_APPN)
        statistics->counters[COUNTER_REFUSED_UNSTORED]++;
}
