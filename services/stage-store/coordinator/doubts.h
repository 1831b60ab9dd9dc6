/*
 * Work that a provider may have although no answer says so: it was sent and not answered, or a
 * dispatcher vanished with it. It cannot be cancelled, and unless it is sent again it ends unknown.
 *
 * The work itself is marked. Where a restart would lose that, pending gets a note as well, which
 * stands for all of the message's destinations.
 */
#pragma once

#include "coordinator/storage.h"

struct coordinator;
struct link;

/* The message's source is loaded. `work` is NULL if there is no record of it. */
void doubts_record(struct coordinator *coordinator, struct message_id id, struct work *work);

/* Doubts all that the link's holder from an earlier epoch may have had. */
void doubts_inherit(struct coordinator *coordinator, struct link *link);

/* Makes doubts_concern answer in full for these ids. */
void doubts_load(struct coordinator *coordinator, struct message_ids ids);

/* Of one destination of the message or, if `work` is NULL, of those that have no record. */
bool doubts_concern(struct coordinator *coordinator, struct message_id id, const struct work *work);
