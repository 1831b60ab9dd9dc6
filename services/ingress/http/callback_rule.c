#include "ingress/http/callback_rule.h"

#include "callback/policy.h"

void callback_rule_apply(const struct http_request *request, struct envelope *envelope)
{
    if (envelope->callback_url.size == 0)
        return;
    bool forwarded = http_request_header(request, "Forwarded").data != NULL ||
                     http_request_header(request, "X-Forwarded-For").data != NULL;
    envelope->callback_rule = (uint8_t)callback_rule_for_client(request->peer, forwarded);
}
