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

/* The ListQueue call. */
void waiting_list(struct stages *stages, struct call *call);

/*
 * Checks the request and visits its next page, once every dispatcher of an earlier epoch has said
 * what it holds. `activity` is for the log.
 */
void waiting_visit_settled(struct stages *stages, struct call *call, const char *activity,
                           visitor *visit);

enum rpc_standing waiting_standing(struct stages *stages, const struct waiting_message *waiting);
