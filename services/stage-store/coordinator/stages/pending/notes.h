/*
 * Pending's notes, as this step sees them. Their keys begin with a letter that says what they are:
 * 'a' for an alias, here, 'd' for a message in doubt, 'g' for an open multipart group, 'i' for an
 * idempotency key, 'k' for a count of what those keys hold and 'l' for a late receipt.
 *
 * An alias is an id that was admitted but names no pending message: a part that was joined, a
 * repeated part, or a message whose status was evicted while its admission could still be retried.
 */
#pragma once

#include "pending/pending.h"

struct note_keys {
    struct bytes *items;
    size_t count;
};

struct alias {
    struct message_id acknowledged; /* the id that its admission is answered with */
    struct message_id message;      /* the pending message that carries it */
};

/* How long after an admission ingress may still repeat it, with a margin. */
#define ADMISSION_RETRY_WINDOW (10 * SECOND)

/* Makes notes_find answer for these keys. */
void notes_load(struct pending *pending, struct note_keys keys);

/* NULL if there is none, or it has expired. */
const struct pending_note *notes_find(const struct pending *pending, struct bytes key);

/* The note's bytes must last the step. One that expires now is as good as removed. */
void notes_write(struct pending *pending, const struct pending_note *note);
void notes_end_step(struct pending *pending);

/* It lasts the step. */
struct bytes note_key_of_id(struct pending *pending, char letter, struct message_id id);

struct bytes alias_key(struct pending *pending, struct message_id id);
bool alias_find(struct pending *pending, struct message_id id, struct alias *alias);
void alias_write(struct pending *pending, struct message_id id, struct alias alias,
                 int64_t expires_at);

/* Makes the ids of a joined message's other parts name it, until `expires_at`. */
void aliases_write_for_parts(struct pending *pending, const struct envelope *joined,
                             int64_t expires_at);
