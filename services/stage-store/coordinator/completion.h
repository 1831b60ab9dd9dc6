/*
 * The ends of destinations and of messages: hand off to the receipt store, then complete. A source
 * is removed with its last destination. Whatever the reason for which we end it, work that is in
 * doubt ends as unanswered.
 */
#pragma once

#include "coordinator/coordinator.h"
#include "coordinator/sources.h"

/* The Complete call. */
void completion_complete(struct coordinator *coordinator, struct call *call);

/* Ends one destination, of a loaded record and source, for a reason of our own. */
void completion_end_work(struct coordinator *coordinator, struct work *work, enum rpc_ending ending,
                         struct bytes reason);

/* Fails work that was listed, whose source is loaded. */
void completion_fail_work(struct coordinator *coordinator, const struct work *work,
                          struct bytes reason);

/* Ends a message, except for destinations that a dispatcher or a router holds. */
void completion_end_message(struct coordinator *coordinator, const struct source *source,
                            enum rpc_ending ending, struct bytes reason);
void completion_expire(struct coordinator *coordinator, struct message_ids ids);

/*
 * Ends one destination that no dispatcher holds or, if `work` is NULL, a message that has none. Its
 * record, status and doubt are loaded.
 */
void completion_purge(struct coordinator *coordinator, const struct source *source,
                      struct work *work);

/* Completes whatever of these messages has a committed handoff, and says how many that was. */
size_t completion_reconcile(struct coordinator *coordinator, struct message_ids ids);

/* Removes routed work whose source is gone or damaged. */
void completion_drop_orphan(struct coordinator *coordinator, struct message_id id);

/* Fails a destination whose own envelope is damaged. */
void completion_quarantine_work(struct coordinator *coordinator, const struct work *work);

/* Fails and sets aside the sources that this step found damaged. */
void completion_quarantine(struct coordinator *coordinator);
