/* The symmetric signature of Standard Webhooks 1.0.0 (https://www.standardwebhooks.com). */
#pragma once

#include "accounts/callback_secret.h"
#include "base/buffer.h"

/* The id and the time of the attempt are signed too, so that a receiver can refuse a replay. */
struct signed_content {
    const char *id;
    int64_t seconds; /* Unix time */
    struct bytes body;
};

/* Appends the value of webhook-signature: a signature by each key, with spaces between. */
void signature_append(struct buffer *out, struct callback_keys keys,
                      const struct signed_content *content);
