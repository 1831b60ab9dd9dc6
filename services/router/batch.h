/* From a selected batch to the routes that the stage-store records. No I/O happens here. */
#pragma once

#include "protocol/protocol.h"
#include "router/tally.h"

/*
 * Adds a route for each message in turn, at least one, until `until` on the monotonic clock. The
 * routes point into `arena`, the routing and `selected`.
 */
void batch_route(struct routing *routing, const struct rpc_select_response *selected, int64_t until,
                 struct rpc_record_destinations_request *request, struct arena *arena,
                 struct tally *tally);
