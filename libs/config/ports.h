/* Finds ports that the configuration gives out twice. Private to this library. */
#pragma once

#include "config/config.h"
#include "config/lookup.h"

/*
 * Warns of two listeners of the ingress that cannot both be opened. It is no error, because the
 * other services can run all the same. Hosts are compared as written, and are not resolved.
 */
void ports_check(struct lookup *lookup, const struct config *config);
