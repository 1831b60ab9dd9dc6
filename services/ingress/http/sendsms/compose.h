/* From the parameters of /sendsms or /cgi-bin/sendsms to envelopes. It does no I/O. */
#pragma once

#include "ingress/http/sendsms/parameters.h"
#include "message/envelope.h"

enum {
    MOST_RECIPIENTS = 1000
};

struct envelopes {
    struct envelope *items;
    size_t count;
};

/* One envelope for each distinct recipient, pointing into the parameters and the arena. */
MUST_CHECK bool compose_envelopes(struct parameters *parameters, int64_t now, struct arena *arena,
                                  struct envelopes *envelopes, struct refusal *refusal);
