/* The calls that only read. Each may look at every stage, and stores nothing of its own. */
#pragma once

#include "stages/stages.h"

/* describe.c */

/* These two touch no backend. */
void describe_providers(const struct stages *stages, struct arena *arena,
                        struct rpc_describe_response *description);
void describe_store(const struct stages *stages, struct arena *arena,
                    struct rpc_describe_response *description);

void describe_all(struct stages *stages, struct call *call);

/* lookup.c */

/* Loads all that is known of the messages, and returns their own ids in place of their parts'. */
struct message_ids lookup_load(struct stages *stages, const struct rpc_reference *references,
                               size_t count);

bool lookup_is_visible(const struct stages *stages, struct message_id id,
                       const struct rpc_owner *owner);

/* Answers ReadMessages, with the ids that lookup_load returned. */
void lookup_read(struct stages *stages, struct call *call, struct message_ids ids);

/* finished.c */
void finished_list(struct stages *stages, struct call *call);
