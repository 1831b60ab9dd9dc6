/*
 * Finding the messages of one queue for an operator, a page in each step.
 *
 * A walk goes by id, not along the queue's lanes: a message keeps its id while it is retried, moved
 * or tried again by a router, so the walk meets it once, and an id to stop at makes the walk end
 * however fast new messages arrive. The price is that a long queue is sought among all of pending.
 */
#pragma once

#include "pending/messages.h"
#include "stages/stages.h"

/* Its pending message and record are loaded. */
struct waiting_message {
    const struct loaded_message *message;
    struct work *work; /* in the queue; NULL if the message is not routed */
};

struct waiting_messages {
    struct waiting_message *items;
    size_t count;
};

/* What the request asks for in the next page. Sets the response's `walk`, `more` and `examined`. */
struct waiting_messages walk_next_page(struct stages *stages,
                                       const struct rpc_queue_request *request,
                                       struct rpc_queue_response *response);

/* The CountScheduled call. No tally can do it, as time alone ends a message's wait. */
void walk_count_scheduled(struct stages *stages, struct call *call);
