/*
 * What the store keeps of a message that waits with some parts accepted: those parts, and all that
 * is needed to make the others match them, whatever a reload has changed meanwhile.
 */
#pragma once

#include "dispatcher/work.h"

/* Empty if no part has been accepted. It points into the work and the arena. */
struct rpc_begun begun_of(const struct work *work, struct arena *arena);

/* The envelope as the provider's filters left it, or nothing if they did not change it. */
struct bytes begun_envelope(const struct rpc_begun *begun);

/* Gives new work its parts. Does nothing if there are none, or if they cannot be read. */
void begun_restore(const struct rpc_begun *begun, struct work *work);

/* Tells whether another version of the program would split the message into the same parts. */
uint64_t begun_digest(const struct sms_parts *content);
