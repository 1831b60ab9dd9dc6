/*
 * The notes that say that a message is in doubt: a provider may have it although no answer says so.
 * One is written where a restart would lose the mark on the routed work, and it stands for all of
 * the message's destinations.
 */
#pragma once

#include "pending/messages.h"

/* Makes is_in_doubt answer in full for these ids. */
void in_doubt_load(struct pending *pending, struct message_ids ids);

/* Of one destination of the message or, if `work` is NULL, of those that have no record. */
bool is_in_doubt(struct pending *pending, struct message_id id, const struct work *work);

void in_doubt_note(struct pending *pending, const struct loaded_message *message);
