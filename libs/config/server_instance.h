/* What the key table of an smppserver cannot say. Private to this library. */
#pragma once

#include "config/lookup.h"

/* Reads the keys that name an account, and checks the keys that depend on each other. */
void server_instance_settle(struct lookup *lookup, const char *const *prefixes,
                            struct instance *instance);
