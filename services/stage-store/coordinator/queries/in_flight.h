/*
 * The messages that dispatchers hold, whose outcomes have yet to arrive. A receipt that overtakes
 * its outcome belongs to one of them.
 */
#pragma once

#include "common/recipients.h"
#include "routed_work/providers.h"
#include "stages/stages.h"

/* Their recipients. A zeroed one is filled when it is first asked, and lasts for one call. */
struct in_flight {
    struct number *items; /* by tag */
    size_t count;
    bool is_filled;
};

/* The pending messages that the provider's holder from an earlier epoch may have had. */
struct message_ids in_flight_inherited(struct stages *stages, const struct provider *provider);

/* The recipient in flight that the receipt names, or no number. */
struct number in_flight_named_by(struct stages *stages, struct in_flight *in_flight,
                                 const struct rpc_receipt *receipt);
