/*
 * Inbound messages that lack parts. Each has an outbox item whose id is a hash of its group, which
 * holds the first part to arrive and the numbers of the others. Each of those is an item too, so a
 * new part costs the same however many came before it.
 *
 * Such items take a tenth of the capacity at most, and one provider's never take all of that.
 */
#pragma once

#include "coordinator/coordinator.h"
#include "message/envelope.h"

/*
 * Holds the part, or posts the message that it completes. ERROR_CAPACITY if there is no room to
 * hold it. Nothing that is put into `arena` is needed afterwards.
 */
MUST_CHECK bool assembly_add(struct coordinator *coordinator, const struct envelope *part,
                             const struct rpc_inbound *inbound, struct arena *arena,
                             struct error *error);

/* Posts what has reached its deadline incomplete. True if it left some for the next step. */
bool assembly_release_overdue(struct coordinator *coordinator);
