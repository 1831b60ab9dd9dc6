/*
 * How many messages have an answer kept under an idempotency key, in all and for each login.
 * Backends sweep notes without saying which, so the count is kept by the hour in which its keys
 * expire, and falls at the end of that hour. It is a note itself, and so commits and migrates with
 * the keys.
 */
#pragma once

#include "pending/notes.h"

/* Of the note that counts a party's, or everyone's for an empty name. It must be loaded first. */
struct bytes key_count_note(struct pending *pending, struct bytes party);

int64_t key_count_read(const struct pending *pending, struct bytes note_key);
void key_count_add(struct pending *pending, struct bytes note_key, size_t messages,
                   int64_t expires_at);
