/* Kannel's user-allow-ip and user-deny-ip, as the ranges that they let in. Private. */
#pragma once

#include "kannel/draft.h"

/*
 * The IPv4 ranges that `allow` names or `deny` does not. `allow` may be NULL. False if they are too
 * many to list, as they are for a pattern like *.*.*.1.
 */
MUST_CHECK bool addresses_admitted(struct draft *draft, struct kannel_setting *allow,
                                   struct kannel_setting *deny, struct string_list *ranges);
