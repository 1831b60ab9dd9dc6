/*
 * What providers deliver to us. An inbound message goes into the outbox, where it belongs to its
 * provider and waits until a dispatcher has a place for it. Its parts are assembled first.
 */
#pragma once

#include "coordinator/coordinator.h"
#include "message/envelope.h"

/* The ReportDeliveries call. */
void inbound_report(struct coordinator *coordinator, struct call *call);

/* For one more message or part. ERROR_CAPACITY if the store or its provider's share is full. */
MUST_CHECK bool inbound_take_room(struct coordinator *coordinator, const struct envelope *envelope,
                                  size_t size, struct error *error);

/* Posts what has reached its deadline incomplete. True if it left some for the next step. */
bool inbound_release_overdue(struct coordinator *coordinator);
