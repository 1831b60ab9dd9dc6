/* What every message must satisfy, whichever dialect it came in. It does no I/O. */
#pragma once

#include "ingress/admission/refusal.h"
#include "message/envelope.h"

/* Times are judged against the envelope's `accepted_at`. `parts` are the usual provider's. */
MUST_CHECK bool validate_envelope(const struct envelope *envelope, size_t *parts,
                                  struct refusal *refusal);

/* Only this, for a copy of an envelope that has passed. */
MUST_CHECK bool validate_recipient(struct address to, struct refusal *refusal);
