/* The rule for a callback URL that a request names. */
#pragma once

#include "http/server.h"
#include "message/envelope.h"

/* Sets `callback_rule`, if the envelope has a URL. */
void callback_rule_apply(const struct http_request *request, struct envelope *envelope);
