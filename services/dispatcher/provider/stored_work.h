/*
 * How work comes from the store and goes back to it. While a message waits there, the store keeps
 * its tries, its accepted parts, and all that is needed to make the other parts match them,
 * whatever a reload has changed meanwhile. Times are monotonic.
 */
#pragma once

#include "provider/work.h"

/* Copies `claimed`. Accepted parts that cannot be read are sent again. */
struct work *stored_work_take(const struct rpc_work *claimed, int64_t now);

/* How to give it back. It points into the work and the arena. */
struct rpc_returned stored_work_return(const struct work *work, struct arena *arena, int64_t now);

/* Tells whether another version of the program would split the message into the same parts. */
uint64_t stored_work_digest(const struct sms_parts *content);
