#include "callback/policy.h"

static const struct cidr loopback_ipv4 = {{{[10] = 0xFF, 0xFF, 127, 0, 0, 1}}, 96 + 8};
static const struct cidr loopback_ipv6 = {{{[15] = 1}}, 128};
static const struct cidr unspecified_ipv4 = {{{[10] = 0xFF, 0xFF}}, 128};
static const struct cidr unspecified_ipv6 = {{{0}}, 128};
static const struct cidr link_local_ipv4 = {{{[10] = 0xFF, 0xFF, 169, 254}}, 96 + 16};
static const struct cidr link_local_ipv6 = {{{0xFE, 0x80}}, 10};

/* IPv6 ranges whose packets a translator or a tunnel takes to the IPv4 address inside them. */
static const struct embedding {
    struct cidr range;
    uint8_t offset;
    uint8_t inversion;
} embeddings[] = {
    {{{{0}}, 96}, 12, 0},                      /* IPv4-compatible, RFC 4291 */
    {{{{[8] = 0xFF, 0xFF}}, 96}, 12, 0},       /* IPv4-translated, RFC 2765 */
    {{{{0x00, 0x64, 0xFF, 0x9B}}, 96}, 12, 0}, /* NAT64, RFC 6052 */
    {{{{0x20, 0x02}}, 16}, 2, 0},              /* 6to4, RFC 3056 */
    {{{{0x20, 0x01}}, 32}, 12, 0xFF},          /* Teredo, RFC 4380 */
};

static bool is_loopback(struct ip_address address)
{
    return cidr_contains(loopback_ipv4, address) || cidr_contains(loopback_ipv6, address);
}

static bool is_link_local(struct ip_address address)
{
    return cidr_contains(link_local_ipv4, address) || cidr_contains(link_local_ipv6, address);
}

static struct ip_address ipv4_within(struct ip_address address, const struct embedding *embedding)
{
    struct ip_address inner = unspecified_ipv4.address;
    for (size_t i = 0; i < 4; i++)
        inner.bytes[12 + i] = address.bytes[embedding->offset + i] ^ embedding->inversion;
    return inner;
}

/* Where a connection to the address ends up, which is usually the address itself. */
static struct ip_address reached_by(struct ip_address address)
{
    if (cidr_contains(unspecified_ipv4, address))
        return loopback_ipv4.address;
    if (cidr_contains(unspecified_ipv6, address) || cidr_contains(loopback_ipv6, address))
        return loopback_ipv6.address;
    for (size_t i = 0; i < COUNT_OF(embeddings); i++) {
        if (cidr_contains(embeddings[i].range, address))
            return ipv4_within(address, &embeddings[i]);
    }
    return address;
}

bool callback_is_own_port(const struct callback_policy *policy, uint16_t port)
{
    EACH(own, policy->own_ports) {
        if (*own == port)
            return true;
    }
    return false;
}

static bool is_own_address(const struct callback_policy *policy, struct ip_address address)
{
    return is_loopback(address) || cidr_list_contains(policy->own_addresses, address);
}

static enum callback_verdict judge_one(const struct callback_policy *policy,
                                       enum callback_rule rule, struct ip_address address,
                                       uint16_t port)
{
    if (rule != CALLBACK_RULE_OPERATOR && callback_is_own_port(policy, port) &&
        is_own_address(policy, address))
        return CALLBACK_OWN_PORT;
    if (cidr_list_contains(policy->allow, address))
        return CALLBACK_ALLOWED;
    /* A message stored without a rule was accepted when `deny` defaulted to link-local only. */
    if (rule == CALLBACK_RULE_OPERATOR ||
        (rule == CALLBACK_RULE_EARLIER && !policy->deny_is_written))
        return is_link_local(address) ? CALLBACK_LINK_LOCAL : CALLBACK_ALLOWED;
    return cidr_list_contains(policy->deny, address) ? CALLBACK_DENIED_RANGE : CALLBACK_ALLOWED;
}

enum callback_verdict callback_judge(const struct callback_policy *policy, enum callback_rule rule,
                                     struct ip_address address, uint16_t port)
{
    if (rule == CALLBACK_RULE_LOCAL_LOGIN && !policy->deny_is_written && is_loopback(address))
        return callback_is_own_port(policy, port) ? CALLBACK_OWN_PORT : CALLBACK_ALLOWED;
    enum callback_verdict verdict = judge_one(policy, rule, reached_by(address), port);
    return verdict != CALLBACK_ALLOWED ? verdict : judge_one(policy, rule, address, port);
}

const char *callback_verdict_text(enum callback_verdict verdict)
{
    static const char *const texts[] = {
        [CALLBACK_ALLOWED] = "is allowed",
        [CALLBACK_DENIED_RANGE] = "is in a denied range, such as a private or a loopback one; the "
                                  "operator can open it with sendium.callbacks.allow",
        [CALLBACK_LINK_LOCAL] =
            "is link-local; the operator can open it with sendium.callbacks.allow",
        [CALLBACK_OWN_PORT] = "is one of the gateway's own ports, which not even "
                              "sendium.callbacks.allow opens",
    };
    return texts[verdict];
}

enum callback_rule callback_rule_of(const struct envelope *envelope)
{
    return envelope->origin == ORIGIN_PROVIDER ? CALLBACK_RULE_OPERATOR : envelope->callback_rule;
}

enum callback_rule callback_rule_for_client(const struct sockaddr *peer, bool forwarded)
{
    struct ip_address address;
    bool local = !forwarded && ip_address_from_socket(peer, &address) && is_loopback(address);
    return local ? CALLBACK_RULE_LOCAL_LOGIN : CALLBACK_RULE_LOGIN;
}
