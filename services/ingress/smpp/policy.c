#include "ingress/smpp/policy.h"

#include "routing/pattern.h"

static bool compile_destinations(struct smpp_policy *policy, struct error *error)
{
    struct bytes expression = bytes_of(policy->settings.receiver_pattern);
    if (expression.size == 0)
        return true;
    policy->destinations = pattern_compile(expression, error);
    if (policy->destinations == NULL)
        error_prefix(error, "ptrn.valid.receiver");
    return policy->destinations != NULL;
}

bool smpp_policy_init(struct smpp_policy *policy, const struct instance *instance,
                      struct error *error)
{
    *policy = (struct smpp_policy){.paused = instance->paused};
    /* A retired instance outlives its configuration. */
    struct instance copy = instance_copy(instance, &policy->arena);
    policy->name = copy.name;
    policy->settings = copy.server;
    const struct server_settings *settings = &policy->settings;
    policy->charsets = client_charsets_of(settings);
    if (compile_destinations(policy, error) &&
        (!settings->listeners[LISTENER_TLS].enabled ||
         certificate_load(&policy->certificate, settings->tls_certificate, settings->tls_key,
                          error)))
        return true;
    smpp_policy_free(policy);
    return false;
}

void smpp_policy_free(struct smpp_policy *policy)
{
    if (policy->destinations != NULL)
        pattern_free(policy->destinations);
    certificate_free(&policy->certificate);
    arena_free(&policy->arena);
    *policy = (struct smpp_policy){0};
}

const struct account_settings *smpp_policy_account(const struct smpp_policy *policy,
                                                   struct bytes name)
{
    EACH(account, policy->settings.accounts) {
        if (bytes_is(name, account->name))
            return account;
    }
    return &policy->settings.any_account;
}

bool smpp_policy_is_proxied(const struct smpp_policy *policy, enum listener_kind kind)
{
    return kind == LISTENER_PROXY || policy->settings.listeners[kind].proxied;
}

/* Whoever may send a PROXY header may claim any address. */
bool smpp_policy_trusts(const struct smpp_policy *policy, enum listener_kind kind,
                        struct ip_address peer)
{
    struct cidr_list trusted = policy->settings.trusted_proxies;
    return !smpp_policy_is_proxied(policy, kind) || trusted.count == 0 ||
           cidr_list_contains(trusted, peer);
}
