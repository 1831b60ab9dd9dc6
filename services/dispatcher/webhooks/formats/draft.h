/* What a format is given, what it writes to, and the values that several formats write. */
#pragma once

#include "accounts/credentials.h"
#include "config/instance.h"
#include "message/envelope.h"
#include "protocol/protocol.h"

#include <time.h>

/* One attempt to tell of an item in the outbox. */
struct notice {
    const struct rpc_outbox_item *item;
    const struct envelope *envelope;
    const struct credentials *credentials;
    int64_t now;

    /* These are of the provider that the event came from. */
    struct bytes system_id;
    struct bytes forward_url;
    enum forward_format forward_format;
};

enum {
    DRAFT_MOST_HEADERS = 3
};

/* An HTTP request that is being written. Start from a zeroed struct, and reuse it. */
struct draft {
    struct buffer url;
    struct buffer body;
    const char *content_type;                /* NULL for a GET */
    const char *headers[DRAFT_MOST_HEADERS]; /* each "Name: value", or NULL */

    struct arena arena;
    struct buffer text; /* scratch */
};

void draft_clear(struct draft *draft);
void draft_free(struct draft *draft);

/* What these return lasts until the draft is cleared. */

#define DRAFT_FORMAT(draft, ...) bytes_of(arena_format(&(draft)->arena, __VA_ARGS__))

struct bytes draft_time(struct draft *draft, int64_t instant,
                        struct tm *(*break_down)(const time_t *, struct tm *));

/* What a peer sent need not be UTF-8, and is then read as Latin-1. */
struct bytes draft_utf8(struct draft *draft, struct bytes bytes);

/* The address as its sender wrote it. */
struct bytes draft_address(struct draft *draft, struct address address);

static inline struct bytes or_empty(struct bytes bytes)
{
    return bytes.data != NULL ? bytes : BYTES("");
}

struct json_t;
void draft_set_string(struct draft *draft, struct json_t *object, const char *name,
                      struct bytes value);

/* Makes the object the body, and frees it. */
void draft_post_json(struct draft *draft, struct json_t *object);
