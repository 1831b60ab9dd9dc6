/* The internal API's listener. Watch goes to readiness, and every other call to the worker. */
#pragma once

#include "server/store.h"

/* NULL on failure. */
struct rpc_server *rpc_calls_listen(struct store *store, struct error *error);
