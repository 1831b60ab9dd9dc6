/*
 * The ends of destinations and of messages: hand off to the receipt store, then complete. A pending
 * message is removed with its last destination. Whatever the reason for which we end it, work that
 * is in doubt ends as unanswered.
 */
#pragma once

#include "pending/messages.h"
#include "stages/stages.h"

/* Ends one destination, of a loaded record and pending message, for a reason of our own. */
void finish_work(struct stages *stages, struct work *work, enum rpc_ending ending,
                 struct bytes reason);

/* Fails work that was listed, whose pending message is loaded. */
void finish_failed_work(struct stages *stages, const struct work *work, struct bytes reason);

/* Ends a message, except for destinations that a dispatcher or a router holds. */
void finish_message(struct stages *stages, const struct loaded_message *message,
                    enum rpc_ending ending, struct bytes reason);

/* Removes routed work whose pending message is gone or damaged. */
void finish_orphan(struct stages *stages, struct message_id id);

/* Fails a destination whose own envelope is damaged. */
void finish_damaged_work(struct stages *stages, const struct work *work);

/* Records the outcome in the message's status, which is loaded if it exists. */
void finish_hand_off(struct stages *stages, const struct envelope *envelope,
                     const struct rpc_outcome *outcome);

/* Loads the messages, their records and their statuses. */
void finish_load(struct stages *stages, struct message_ids ids);

/* Removes the message from every stage. */
void finish_everywhere(struct stages *stages, const struct envelope *envelope);

/* Makes a destination that was handed off terminal. The last one takes the message with it. */
void finish_destination(struct stages *stages, const struct envelope *envelope, struct work *work);

/* The pending message's envelope; failing that, the copy in an outcome; or else just the id. */
struct envelope finish_envelope(const struct stages *stages, struct message_id id,
                                struct bytes copy);

/* Hands the outcome off, and ends the destination. */
void finish_with_outcome(struct stages *stages, struct work *work, struct rpc_outcome outcome);

/* The outcome for an end that we decided. It is unanswered if a provider may have the message. */
struct rpc_outcome finish_own_outcome(struct stages *stages, bool in_doubt, enum rpc_ending ending,
                                      struct bytes reason);

/* The message's status and note of doubt are loaded. */
void finish_unsent(struct stages *stages, struct work *work, enum rpc_ending ending,
                   struct bytes reason);

/* The message's record, status and note of doubt are loaded. */
void finish_loaded_message(struct stages *stages, const struct loaded_message *message,
                           enum rpc_ending ending, struct bytes reason);

/* Logs and counts a damaged message, and returns the reason that its sender is given. */
struct bytes finish_log_damage(struct stages *stages, struct message_id id);
