/*
 * ListQueue, and the pages through which an operator purges or reroutes the messages that wait.
 *
 * Each sees only a message's destination in the queue that it names, so its copies are neither lost
 * nor repeated. A joined message is one piece of work, and goes or stays whole.
 */
#pragma once

#include "queries/walk.h"

/*
 * Deals with one message whose status and note of doubt are loaded, and counts it in the call's
 * response.
 */
typedef void visitor(struct stages *stages, struct call *call,
                     const struct waiting_message *waiting);

void waiting_list(struct stages *stages, struct call *call);

/* Until the dispatchers of an earlier epoch have reported, any message may be on its way. */
void waiting_visit_settled(struct stages *stages, struct call *call, const char *activity,
                           visitor *visit);

enum rpc_standing waiting_standing(struct stages *stages, const struct waiting_message *waiting);
