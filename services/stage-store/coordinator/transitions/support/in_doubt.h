/*
 * Work that a provider may have although no answer says so: it was sent and not answered, or a
 * dispatcher vanished with it. It cannot be cancelled, and unless it is sent again it ends unknown.
 *
 * The work itself is marked. Where a restart would lose that, pending gets a note as well.
 */
#pragma once

#include "routed_work/providers.h"
#include "stages/stages.h"

/* The pending message is loaded. `work` is NULL if there is no record of it. */
void in_doubt_mark(struct stages *stages, struct message_id id, struct work *work);

/* Puts in doubt all that the provider's holder from an earlier epoch may have had. */
void in_doubt_inherit(struct stages *stages, struct provider *provider);
