/*
 * Which messages a provider's dispatcher may hold, for the case that it dies together with the
 * store.
 *
 * To store each claim would cost a commit. Instead the lease's entry in the ledger has spans of
 * ids, within which all its claims lie. It is written when a claim falls outside them, and under
 * load a span is made wide enough for the claims that follow. Each sweep narrows the spans to what
 * is held, so that little else is ever put in doubt.
 *
 * The entry's data is the holder's name and, if there are spans, a NUL and the first and last rank
 * of each in 64 bits.
 */
#pragma once

#include "routed_work/providers.h"

/* The provider's dispatcher is about to be given these messages. */
void claim_spans_cover(struct routed_work *routed_work, struct provider *provider,
                       struct message_ids ids);

/* Of every provider that has a dispatcher. */
void claim_spans_narrow(struct routed_work *routed_work);

/* Stores who has the lease, so that the next epoch waits for that holder. It may be unset. */
void lease_set_holder(struct routed_work *routed_work, struct provider *provider,
                      struct bytes holder);

/* The spans that an earlier epoch stored for the provider. They last the step. */
struct claim_span_list claim_spans_recall(struct routed_work *routed_work,
                                          const struct provider *provider);
