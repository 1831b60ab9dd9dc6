/* From one message's JSON to its envelope, which is yet to be validated. It does no I/O. */
#pragma once

#include "base/arena.h"
#include "ingress/admission/refusal.h"
#include "message/envelope.h"

#include <jansson.h>

/*
 * The first, by the order of bytes, of the names in `message` that are not fields, or NULL. It
 * points into `message`.
 */
const char *draft_find_unknown(json_t *message);

/*
 * Fills a zeroed envelope, which points into `message` and the arena. A refusal comes with the
 * name of the field at fault, or with NULL if it is none that we know.
 */
MUST_CHECK bool draft_read(json_t *message, int64_t now, struct arena *arena,
                           struct envelope *envelope, const char **field, struct refusal *refusal);

/* The field that the validator means by this cause, or NULL. */
const char *draft_field_of(enum refusal_cause cause);
