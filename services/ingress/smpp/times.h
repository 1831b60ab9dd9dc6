/* A submission's schedule_delivery_time and validity_period. It does no I/O. */
#pragma once

#include "ingress/admission/refusal.h"
#include "message/envelope.h"
#include "smpp/pdu.h"

/* Sets the envelope's two times. A relative one counts from its `accepted_at`, and is marked. */
MUST_CHECK bool smpp_times_read(const struct smpp_pdu *request, struct envelope *envelope,
                                struct refusal *refusal);
