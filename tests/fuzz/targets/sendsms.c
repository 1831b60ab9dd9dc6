/* A query, in both dialects. */
#include "fuzz.h"

#include "ingress/http/sendsms/compose.h"

static void send_as(bool kannel, struct bytes query, struct arena *arena)
{
    struct named_tlv tlvs[] = {
        {"number", 0x1401, 2, false}, {"octets", 0x1402, 0, false}, {"string", 0x1403, 0, true}};
    struct parameters parameters = {.kannel = kannel, .tlvs = {tlvs, COUNT_OF(tlvs)}};
    struct refusal refusal = {0};
    struct envelopes envelopes;
    if (!parameters_add_form(&parameters, query, arena, &refusal) ||
        !compose_envelopes(&parameters, FUZZ_NOW, arena, &envelopes, &refusal)) {
        ENSURE(refusal.cause != REFUSAL_NONE && refusal.text[0] != '\0');
        return;
    }
    ENSURE(envelopes.count >= 1 && envelopes.count <= MOST_RECIPIENTS);
    EACH(envelope, envelopes)
        fuzz_check_admission(envelope, arena);
}

void fuzz(struct bytes input, struct arena *arena)
{
    send_as(false, input, arena);
    send_as(true, input, arena);
}
