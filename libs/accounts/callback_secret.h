/* A login's callbackSecret, written as Standard Webhooks has it: "whsec_", then its key in base64.
 */
#pragma once

#include "base/arena.h"

enum {
    CALLBACK_KEY_SHORTEST = 24,
    CALLBACK_KEY_LONGEST = 64,
    CALLBACK_MOST_KEYS = 4, /* of one login; it has several while one replaces another */
};

struct callback_keys {
    struct bytes *items;
    size_t count;
};

/* False unless it has that form, with its padding, and a key of an allowed size. */
MUST_CHECK bool callback_secret_parse(struct bytes secret, struct arena *arena, struct bytes *key);
