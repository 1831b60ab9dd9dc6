#include "ingress/http/dialect/fields.h"

#include "callback/policy.h"
#include "sms/text.h"

struct address international_address(struct bytes digits)
{
    return (struct address){
        .text = digits, .ton = TON_INTERNATIONAL, .npi = NPI_ISDN, .typed = true};
}

bool body_from_utf8(struct bytes utf8, const enum alphabet *wanted, struct arena *arena,
                    struct envelope *envelope, struct refusal *refusal)
{
    enum alphabet alphabet = wanted ? *wanted : ALPHABET_GSM;
    struct buffer body = {0};
    struct error error;
    bool encoded = wanted ? text_encode(utf8, alphabet, &body, &error)
                          : text_encode_shortest(utf8, &alphabet, &body, &error);
    envelope->alphabet = (uint8_t)alphabet;
    envelope->body = arena_copy(arena, buffer_bytes(&body));
    buffer_free(&body);
    return encoded ||
           REFUSE(refusal, REFUSAL_BODY, "The text cannot be sent in this coding: %s", error.text);
}

void callback_rule_apply(const struct http_request *request, struct envelope *envelope)
{
    if (envelope->callback_url.size == 0)
        return;
    bool forwarded = http_request_header(request, "Forwarded").data != NULL ||
                     http_request_header(request, "X-Forwarded-For").data != NULL;
    envelope->callback_rule = (uint8_t)callback_rule_for_client(request->peer, forwarded);
}
