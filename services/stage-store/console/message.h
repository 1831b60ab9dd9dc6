/* Look-up by message id: a ReadMessages call that joins the store's next step. */
#pragma once

#include "server/store.h"

/* Answers the request, at once or when the step has ended. */
void message_look_up(struct store *store, struct http_request *request, struct bytes id);
