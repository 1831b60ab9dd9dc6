/*
 * Where a callback may go: the decision for one address and port, under one rule. It does no I/O.
 *
 * An address that stands for another, as an IPv6 one can for an IPv4 one, passes only if both do.
 */
#pragma once

#include "base/arena.h"
#include "message/envelope.h"
#include "syntax/cidr.h"

/* It borrows its lists. */
struct callback_policy {
    struct cidr_list deny;
    bool deny_is_written; /* by the operator, so that it holds under every login's rule */
    struct cidr_list allow;
    struct cidr_list own_addresses; /* of this machine and of the gateway, besides loopback */
    ARRAY(uint16_t) own_ports;
};

enum callback_verdict {
    CALLBACK_ALLOWED,
    CALLBACK_DENIED_RANGE,
    CALLBACK_LINK_LOCAL,
    CALLBACK_OWN_PORT,
};

enum callback_verdict callback_judge(const struct callback_policy *policy, enum callback_rule rule,
                                     struct ip_address address, uint16_t port);

/* Why not, to follow "the address": it names sendium.callbacks.allow, and quotes no URL. */
const char *callback_verdict_text(enum callback_verdict verdict);

bool callback_is_own_port(const struct callback_policy *policy, uint16_t port);

/* The rule for the URL to which this message's events go. */
enum callback_rule callback_rule_of(const struct envelope *envelope);

/* For a client at `peer`, which may be NULL. `forwarded`: it said that it speaks for another. */
enum callback_rule callback_rule_for_client(const struct sockaddr *peer, bool forwarded);
