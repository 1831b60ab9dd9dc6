/*
 * What providers deliver to us. An inbound message goes into the outbox; its parts wait there, in
 * one item whose id is a hash of their group, until the last arrives or their deadline passes. Such
 * items take a tenth of the capacity at most, and one provider's never take all of that.
 */
#pragma once

#include "coordinator/coordinator.h"

/* The ReportDeliveries call. */
void inbound_report(struct coordinator *coordinator, struct call *call);

/* Posts what has reached its deadline incomplete. True if it left some for the next step. */
bool inbound_release_overdue(struct coordinator *coordinator);
