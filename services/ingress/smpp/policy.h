/* An smppserver instance's settings, in the form that its binds use. */
#pragma once

#include "ingress/smpp/state.h"

/* The policy owns all that it points to. After a failure there is nothing to free. */
MUST_CHECK bool smpp_policy_init(struct smpp_policy *policy, const struct instance *instance,
                                 struct error *error);
void smpp_policy_free(struct smpp_policy *policy);

/* Takes an account's name, which is empty before the bind. */
const struct account_settings *smpp_policy_account(const struct smpp_policy *policy,
                                                   struct bytes name);
