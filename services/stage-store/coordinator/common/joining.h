/* Which parts belong to one message, outbound or inbound, and how they are joined into it. */
#pragma once

#include "base/arena.h"
#include "message/envelope.h"

struct parts {
    struct envelope *items;
    size_t count;
};

/* Appends what names the part's group within its `owner`: both addresses, reference and total. */
void joining_append_group(struct buffer *key, struct bytes owner, const struct envelope *part);

/* Whether two parts with one number carry the same bytes. */
bool joining_is_repeat(const struct envelope *a, const struct envelope *b);

/*
 * Sorts the parts by number and encodes them as one message, under the first one's id and fields.
 * Unset bytes if they cannot be one: their codings differ, or they are too long together.
 */
struct bytes joining_join(struct parts parts, struct arena *arena, struct envelope *joined);
