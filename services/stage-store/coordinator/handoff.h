/* The handoff of a destination's end to the receipt store, and what the sender is told of it. */
#pragma once

#include "coordinator/statuses.h"
#include "message/envelope.h"

/*
 * Adds the outcome to the message's status, which is loaded if it exists. A repeat changes nothing,
 * and a status that is finished stays as it is.
 */
void handoff_record(struct coordinator *coordinator, const struct envelope *envelope,
                    const struct rpc_outcome *outcome);

/* The message's status, which is loaded if it exists, or else a new one. */
struct status *handoff_obtain_status(struct coordinator *coordinator,
                                     const struct envelope *envelope);

/*
 * Moves the deadline of a message that is still valid, as after the wall clock has stepped back or
 * if an earlier release set it. False if its validity has passed.
 */
bool handoff_extend_wait(struct coordinator *coordinator, struct status *status);

/* NULL unless that destination has ended. */
const struct rpc_handoff *handoff_find(const struct status *status, struct bytes destination,
                                       uint32_t generation);

/* Tells the sender of `event`, if it asked for that kind. Fills in the envelope, time and id. */
void handoff_tell(struct coordinator *coordinator, const struct status *status,
                  struct rpc_event event);

/* Finishes a status that waited: stops expecting its receipts, and tells the sender. */
void handoff_conclude(struct coordinator *coordinator, struct status *status,
                      enum rpc_progress progress, struct rpc_event event);

/* Concludes the status if the handoff has a receipt for every awaited part, and none has failed. */
void handoff_judge(struct coordinator *coordinator, struct status *status,
                   const struct rpc_handoff *handoff, struct rpc_event event);

/* An event of the handoff's provider, still without its kind and state. */
struct rpc_event handoff_event(const struct rpc_handoff *handoff);
