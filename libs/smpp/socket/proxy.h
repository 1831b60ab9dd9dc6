/* The header of the PROXY protocol, versions 1 and 2, in which a proxy names its client. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <netinet/in.h>

struct proxy_header {
    size_t size;                   /* 0 while more of it must come */
    char source[INET6_ADDRSTRLEN]; /* empty if it names no IP address, as in a health check */
};

/* Reads the start of a stream. Fails as soon as that cannot become a header. */
MUST_CHECK bool proxy_header_parse(struct bytes stream, struct proxy_header *header,
                                   struct error *error);
