/* The steps of an import, a file for each, in the order in which they run. Private. */
#pragma once

#include "kannel/draft.h"

/* The core, smsbox and smpp-tlv groups, as the gateway's own settings. */
void gateway_import(struct draft *draft);

/* The smsc groups, as providers. Fills `providers`. */
void providers_import(struct draft *draft);

/* The sendsms-user groups, as credentials. Fills `logins`. */
void logins_import(struct draft *draft);

/* The rules that bar and rewrite. They lead every message into a last table, which is left open. */
void filters_import(struct draft *draft);

/* The rest of that table and those under it, which choose among the providers. */
void routes_import(struct draft *draft);

/*
 * Makes an error of each setting that no step took and that is a restriction, misspelt or in the
 * wrong group. Kannel refuses such a file, and dropping the line would let more through.
 */
void misplaced_check(struct kannel_conf *conf, const struct kannel_group *group);

/* Gives a provider the filters of its unified-prefix. False if they cannot do the same. */
MUST_CHECK bool filters_import_for_provider(struct draft *draft, const struct provider *provider);

/* What a provider is to some message. */
enum role {
    ROLE_NONE = '-',
    ROLE_MEMBER = 'm',
    ROLE_FALLBACK = 'f',
};

/* The provider or pool for a string with a role for each provider. NULL if none has one. */
const char *pools_target(struct draft *draft, const char *roles);
