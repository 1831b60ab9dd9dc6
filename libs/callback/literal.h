/* The address in a URL whose host needs no name lookup. It does no I/O. */
#pragma once

#include "syntax/cidr.h"

/*
 * False if the host is a name, or libcurl would refuse the URL. It reads every spelling that a call
 * would, such as 2130706433, 0x7F.1 and %31%32%37.0.0.1. The port is the scheme's unless it is
 * given.
 */
MUST_CHECK bool callback_url_literal(struct bytes url, struct ip_address *address, uint16_t *port);
