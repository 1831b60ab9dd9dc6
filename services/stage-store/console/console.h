/*
 * The read-only page on the stage-store's admin port, and the JSON behind it.
 *
 * That port asks for no password, so nothing here may hold a text or an address. All but a look-up
 * is answered from the last step's report, and so also while storage is down.
 */
#pragma once

#include "http/route.h"

/* For the admin port. The context is the store. */
extern const struct http_route console_routes[];
