#include "callback/guard.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "callback/literal.h"

#include <ifaddrs.h>

enum {
    INTERFACES_KEPT = SECOND,
};

/* Where the gateway listens. */
struct listeners {
    struct arena arena;
    struct cidr_list addresses;
    ARRAY(uint16_t) ports;
};

/* What the last URL came to. Messages come in runs for one server, and parsing is slow. */
struct last_origin {
    struct buffer text;
    bool is_literal;
    struct ip_address address;
    uint16_t port;
};

struct callback_guard {
    struct callback_policy policy;
    struct listeners at_start;   /* those that no reload moves */
    struct listeners configured; /* all of them; its arena has the policy's lists too */
    struct arena addresses;      /* for the policy's own_addresses */
    int64_t interfaces_due;      /* when those are to be read again, by the monotonic clock */
    struct last_origin last;
};

static void add_address(struct arena *arena, struct cidr_list *list, struct ip_address address)
{
    *ARRAY_ADD(arena, *list) = (struct cidr){address, sizeof(address.bytes) * 8};
}

static struct cidr_list copy_ranges(struct arena *arena, struct cidr_list ranges)
{
    struct cidr_list copy = {0};
    EACH(range, ranges)
        *ARRAY_ADD(arena, copy) = *range;
    return copy;
}

/* Host names are skipped: a service can listen only on an address of its own machine. */
static void add_listener(struct listeners *listeners, struct bytes host, uint16_t port)
{
    struct ip_address address;
    if (ip_address_parse(host, &address))
        add_address(&listeners->arena, &listeners->addresses, address);
    if (port != 0)
        *ARRAY_ADD(&listeners->arena, listeners->ports) = port;
}

static void add_rpc_listener(struct listeners *listeners, const char *url)
{
    const char *start = strstr(url, "tcp://");
    const char *colon = strrchr(url, ':');
    int64_t port;
    if (start == NULL || !bytes_to_integer(bytes_of(colon + 1), &port))
        return;
    start += strlen("tcp://");
    struct bytes host = bytes_head(bytes_of(start), (size_t)(colon - start));
    if (bytes_starts_with(host, BYTES("[")))
        host = bytes_skip(bytes_head(host, host.size - 1), 1);
    add_listener(listeners, host, (uint16_t)port);
}

static void add_fixed_listeners(struct listeners *listeners, const struct settings *settings)
{
    struct bytes admin = bytes_of(settings->admin.host);
    add_listener(listeners, bytes_of(settings->http.host), settings->http.port);
    add_listener(listeners, admin, settings->admin.ingress_port);
    add_listener(listeners, admin, settings->admin.stage_store_port);
    add_listener(listeners, admin, settings->admin.router_port);
    add_listener(listeners, admin, settings->admin.dispatcher_port);
    add_rpc_listener(listeners, settings->rpc.url);
}

static void add_smpp_listeners(struct listeners *listeners, struct instance_list instances)
{
    EACH(instance, instances) {
        if (instance->type != INSTANCE_SMPP_SERVER || !instance->enabled)
            continue;
        for (size_t kind = 0; kind < LISTENER_KIND_COUNT; kind++) {
            const struct listener_settings *listener = &instance->server.listeners[kind];
            if (listener->enabled)
                add_listener(listeners, bytes_of(listener->host), listener->port);
        }
    }
}

void callback_guard_configure(struct callback_guard *guard, const struct config *config)
{
    struct listeners *listeners = &guard->configured;
    struct arena *arena = &listeners->arena;
    arena_free(arena);
    *listeners = (struct listeners){0};
    listeners->addresses = copy_ranges(arena, guard->at_start.addresses);
    EACH(port, guard->at_start.ports)
        *ARRAY_ADD(arena, listeners->ports) = *port;
    add_fixed_listeners(listeners, &config->settings);
    add_smpp_listeners(listeners, config->instances);

    const struct callback_settings *settings = &config->settings.callbacks;
    guard->policy = (struct callback_policy){
        .deny = copy_ranges(arena, settings->deny),
        .deny_is_written = settings->deny_is_written,
        .allow = copy_ranges(arena, settings->allow),
        .own_ports = {listeners->ports.items, listeners->ports.count},
    };
    guard->interfaces_due = 0;
}

struct callback_guard *callback_guard_create(const struct config *config)
{
    struct callback_guard *guard = NEW(struct callback_guard);
    add_fixed_listeners(&guard->at_start, &config->settings);
    callback_guard_configure(guard, config);
    return guard;
}

void callback_guard_destroy(struct callback_guard *guard)
{
    if (guard == NULL)
        return;
    arena_free(&guard->at_start.arena);
    arena_free(&guard->configured.arena);
    arena_free(&guard->addresses);
    buffer_free(&guard->last.text);
    free(guard);
}

static void read_interfaces(struct callback_guard *guard, int64_t now)
{
    struct cidr_list *own = &guard->policy.own_addresses;
    arena_reset(&guard->addresses);
    *own = copy_ranges(&guard->addresses, guard->configured.addresses);

    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0) {
        /* Until we can tell, any address may be ours. */
        *ARRAY_ADD(&guard->addresses, *own) = (struct cidr){.prefix = 0};
        return;
    }
    for (const struct ifaddrs *each = interfaces; each != NULL; each = each->ifa_next) {
        struct ip_address address;
        if (ip_address_from_socket(each->ifa_addr, &address))
            add_address(&guard->addresses, own, address);
    }
    freeifaddrs(interfaces);
    guard->interfaces_due = now + INTERFACES_KEPT;
}

enum callback_verdict callback_guard_judge(struct callback_guard *guard, enum callback_rule rule,
                                           struct ip_address address, uint16_t port)
{
    if (callback_is_own_port(&guard->policy, port)) {
        int64_t now = clock_monotonic();
        if (now >= guard->interfaces_due)
            read_interfaces(guard, now);
    }
    return callback_judge(&guard->policy, rule, address, port);
}

enum callback_verdict callback_guard_judge_url(struct callback_guard *guard,
                                               enum callback_rule rule, struct bytes url)
{
    struct last_origin *last = &guard->last;
    struct bytes origin = callback_url_origin(url);
    if (!bytes_equal(origin, buffer_bytes(&last->text))) {
        buffer_clear(&last->text);
        buffer_append(&last->text, origin);
        last->is_literal = callback_url_literal(origin, &last->address, &last->port);
    }
    return last->is_literal ? callback_guard_judge(guard, rule, last->address, last->port)
                            : CALLBACK_ALLOWED;
}
