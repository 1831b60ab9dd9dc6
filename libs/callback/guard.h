/*
 * The callback policy in force: made from the configuration and from this machine's addresses,
 * which it follows as they change. It owns copies of all that it needs.
 */
#pragma once

#include "callback/policy.h"
#include "config/config.h"

struct callback_guard;

struct callback_guard *callback_guard_create(const struct config *config);

/* Takes NULL. */
void callback_guard_destroy(struct callback_guard *guard);

/* Follows a reload. The ports that are read only at start stay the gateway's own. */
void callback_guard_configure(struct callback_guard *guard, const struct config *config);

/* For the address that a call is about to use. */
enum callback_verdict callback_guard_judge(struct callback_guard *guard, enum callback_rule rule,
                                           struct ip_address address, uint16_t port);

/* For a URL before its call. One whose host is a name is allowed, until that is looked up. */
enum callback_verdict callback_guard_judge_url(struct callback_guard *guard,
                                               enum callback_rule rule, struct bytes url);
