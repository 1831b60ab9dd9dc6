/* Kannel's meta-data parameter, "?smpp?name=value&...": fields of submit_sm, and TLVs. No I/O. */
#pragma once

#include "ingress/http/sendsms/compose.h"

/* Other groups than "smpp", and names that are neither a field nor a listed TLV, are ignored. */
MUST_CHECK bool meta_data_apply(const struct parameters *parameters, struct arena *arena,
                                struct envelopes envelopes, struct refusal *refusal);
