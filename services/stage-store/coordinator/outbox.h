/*
 * The outbox: receipts and inbound messages on their way to applications. Each item is in the lane
 * of one endpoint, and counts against the share of that endpoint's owner.
 */
#pragma once

#include "coordinator/coordinator.h"
#include "coordinator/endpoints.h"
#include "message/envelope.h"

void outbox_free(struct outbox *outbox);

/* The name of the endpoint that delivers the envelope's events. It lasts the step. */
struct bytes outbox_endpoint_for(struct coordinator *coordinator, const struct envelope *envelope);

/* Posts the event to where the envelope asks, if it asks at all. */
void outbox_post(struct coordinator *coordinator, const struct envelope *envelope,
                 const struct rpc_event *event);

/* Posts an inbound message under its own id, which no item may have yet. */
void outbox_post_inbound(struct coordinator *coordinator, const struct envelope *envelope,
                         struct bytes encoded, bool incomplete);

/* False if there is no such item. */
bool outbox_read(struct coordinator *coordinator, struct message_id id, struct arena *arena,
                 struct outbox_record *item);

void outbox_add(struct coordinator *coordinator, const struct outbox_record *item);

/* Of the item's content, only the size is read. */
void outbox_remove(struct coordinator *coordinator, const struct outbox_record *item);
void outbox_drop_damaged(struct coordinator *coordinator, const struct outbox_record *item);

/* Stores `item` in place of `old`, which has the same id. */
void outbox_replace(struct coordinator *coordinator, const struct outbox_record *old,
                    const struct outbox_record *item);

/* Stores the item again, at another place. */
void outbox_move(struct coordinator *coordinator, const struct outbox_record *item,
                 struct bytes endpoint, int64_t due);

/* Lists up to `limit` of the endpoint's items after a position, due or not. */
struct outbox_records outbox_list(struct coordinator *coordinator,
                                  const struct outbox_endpoint *endpoint, struct position after,
                                  size_t limit);

/* Lists up to `limit` of the items that are due beyond the endpoint's cursor, and passes them. */
struct outbox_records outbox_pass_due(struct coordinator *coordinator,
                                      struct outbox_endpoint *endpoint, size_t limit);

/* The ReplayOutbox call. */
void outbox_replay(struct coordinator *coordinator, struct call *call);

/*
 * Gives the items that have no owner theirs, and drops what nobody has come for within retention.
 * True if it left some for the next step.
 */
bool outbox_sweep(struct coordinator *coordinator);
