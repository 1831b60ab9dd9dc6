/* A message's body and coding, from `text`, `charset`, `coding`, `udh` and the like. No I/O. */
#pragma once

#include "ingress/http/sendsms/parameters.h"
#include "message/envelope.h"

/* Sets the body, alphabet, data_coding, udh and concatenation. The numbers must have been read. */
MUST_CHECK bool content_compose(const struct parameters *parameters, struct arena *arena,
                                struct envelope *envelope, struct refusal *refusal);
