/* An smppserver instance's settings, in the form that its binds use. */
#pragma once

#include "ingress/smpp/certificate.h"
#include "ingress/smpp/charset.h"

struct smpp_policy {
    struct arena arena;
    const char *name;
    struct server_settings settings;
    struct pattern *destinations; /* NULL: any */
    struct client_charsets charsets;
    struct certificate certificate;
    bool paused; /* receipts wait */
};

/* The policy owns all that it points to. After a failure there is nothing to free. */
MUST_CHECK bool smpp_policy_init(struct smpp_policy *policy, const struct instance *instance,
                                 struct error *error);
void smpp_policy_free(struct smpp_policy *policy);

/* Takes an account's name, which is empty before the bind. */
const struct account_settings *smpp_policy_account(const struct smpp_policy *policy,
                                                   struct bytes name);

/* Whether connections to that listener begin with a PROXY header. */
bool smpp_policy_is_proxied(const struct smpp_policy *policy, enum listener_kind kind);

/* Whether a socket from `peer` may use that listener. One for a proxy takes only trusted ones. */
bool smpp_policy_trusts(const struct smpp_policy *policy, enum listener_kind kind,
                        struct ip_address peer);
