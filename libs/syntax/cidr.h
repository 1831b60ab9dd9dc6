/*
 * Ranges of IP addresses. IPv4 is held in its IPv4-mapped IPv6 form, so a client is the same
 * client on a dual-stack socket.
 */
#pragma once

#include "base/bytes.h"

#include <netinet/in.h>
#include <sys/socket.h>

struct ip_address {
    uint8_t bytes[16];
};

struct cidr {
    struct ip_address address;
    uint8_t prefix; /* how many of the 128 bits count */
};

struct cidr_list {
    struct cidr *items;
    size_t count;
};

/* False if the socket address is NULL, or neither IPv4 nor IPv6. */
MUST_CHECK bool ip_address_from_socket(const struct sockaddr *socket, struct ip_address *address);
MUST_CHECK bool ip_address_parse(struct bytes text, struct ip_address *address);

/* "192.0.2.0/24", "2001:db8::/32", or one address. */
MUST_CHECK bool cidr_parse(struct bytes text, struct cidr *cidr);

bool cidr_contains(struct cidr cidr, struct ip_address address);

/* An empty list contains nothing. */
bool cidr_list_contains(struct cidr_list list, struct ip_address address);
