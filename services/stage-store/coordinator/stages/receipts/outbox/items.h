/*
 * The outbox: receipts and inbound messages on their way to applications. Each item is in the lane
 * of one endpoint, and counts against the share of that endpoint's owner.
 */
#pragma once

#include "receipts/receipts.h"

/* The name of the endpoint that delivers the envelope's events. It lasts the step. */
struct bytes outbox_endpoint_for(struct receipts *receipts, const struct envelope *envelope);

/* Posts the event to where the envelope asks, if it asks at all. */
void outbox_post(struct receipts *receipts, const struct envelope *envelope,
                 const struct rpc_event *event);

/* Posts an inbound message under its own id, which no item may have yet. */
void outbox_post_inbound(struct receipts *receipts, const struct envelope *envelope,
                         struct bytes encoded, bool incomplete);

/* False if there is no such item. */
bool outbox_read(struct receipts *receipts, struct message_id id, struct arena *arena,
                 struct outbox_record *item);

void outbox_add(struct receipts *receipts, const struct outbox_record *item);

/* Of the item's content, only the size is read. */
void outbox_remove(struct receipts *receipts, const struct outbox_record *item);
void outbox_drop_damaged(struct receipts *receipts, const struct outbox_record *item);

/* Stores `item` in place of `old`, which has the same id. */
void outbox_replace(struct receipts *receipts, const struct outbox_record *old,
                    const struct outbox_record *item);

/* Stores the item again, at another place. */
void outbox_move(struct receipts *receipts, const struct outbox_record *item, struct bytes endpoint,
                 int64_t due);

/* Lists up to `limit` of the endpoint's items after a position, due or not. */
struct outbox_records outbox_list(struct receipts *receipts, const struct outbox_endpoint *endpoint,
                                  struct position after, size_t limit);

/* Lists up to `limit` of the items that are due beyond the endpoint's cursor, and passes them. */
struct outbox_records outbox_pass_due(struct receipts *receipts, struct outbox_endpoint *endpoint,
                                      size_t limit);
