/* The address in a URL whose host needs no name lookup. It does no I/O. */
#pragma once

#include "syntax/cidr.h"

/* All before the path. That may hold escapes that are yet to be expanded, so it may not parse. */
struct bytes callback_url_origin(struct bytes url);

/*
 * False if the host is a name, or libcurl would refuse the URL. It reads every spelling that a call
 * would, such as 2130706433, 0x7F.1 and %31%32%37.0.0.1. The port is the scheme's unless it is
 * given.
 */
MUST_CHECK bool callback_url_literal(struct bytes url, struct ip_address *address, uint16_t *port);
