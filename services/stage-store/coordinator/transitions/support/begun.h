/*
 * The parts that a provider has accepted of a message whose other parts must wait.
 *
 * They are kept in the message's status, as an unfinished handoff. So they outlive routed work that
 * is in memory, and their receipts count like any others. They belong to a provider and not to a
 * generation, which starts again when a restart loses the work.
 */
#pragma once

#include "stages/stages.h"

/*
 * Commits them, unless more are known already. The pending message and its status are loaded.
 * `work` is NULL if it was lost with a memory stage.
 */
void begun_keep(struct stages *stages, struct message_id id, struct bytes provider,
                struct work *work, const struct rpc_begun *begun);

/* False for ordinary work. The status of any other must be loaded for the next two. */
bool begun_is_possible(const struct stages *stages, const struct work *work);

/* Whether the sender has been told the end, so that to send the rest could only contradict it. */
bool begun_has_ended(const struct stages *stages, const struct work *work);

/* The parts that the work's dispatcher need not send, in `arena`. */
struct rpc_begun begun_resume(struct stages *stages, const struct work *work, struct arena *arena);

/* The work leaves its provider, and every part will be sent again. */
void begun_drop(struct stages *stages, const struct work *work);
