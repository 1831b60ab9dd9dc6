/* The fields of an envelope that every HTTP dialect fills in the same way. It does no I/O. */
#pragma once

#include "http/server.h"
#include "ingress/admission/refusal.h"
#include "message/envelope.h"

/* A number that was written with a "+", which `digits` lack. */
struct address international_address(struct bytes digits);

/* Sets the body and the alphabet. With no `wanted` one, that is GSM if it can be, or else UCS-2. */
MUST_CHECK bool body_from_utf8(struct bytes utf8, const enum alphabet *wanted, struct arena *arena,
                               struct envelope *envelope, struct refusal *refusal);

/* Sets `callback_rule`, if the envelope has a URL. */
void callback_rule_apply(const struct http_request *request, struct envelope *envelope);
