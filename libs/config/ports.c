#include "config/ports.h"

#include <stdlib.h>

struct port {
    const char *key;
    const char *host;
    uint16_t number;
};

static int compare_ports(const void *left, const void *right)
{
    const struct port *a = left;
    const struct port *b = right;
    if (a->number != b->number)
        return a->number - b->number;
    int order = strcmp(a->host, b->host);
    return order != 0 ? order : strcmp(a->key, b->key);
}

/* In sorted order, where 0.0.0.0 comes before the IPv4 addresses that it covers. */
static bool collide(const struct port *earlier, const struct port *later)
{
    if (earlier->number != later->number || later->number == 0)
        return false;
    return strcmp(earlier->host, later->host) == 0 ||
           (strcmp(earlier->host, "0.0.0.0") == 0 && strchr(later->host, ':') == NULL);
}

void ports_check(struct lookup *lookup, const struct config *config)
{
    static const char *const keys[LISTENER_KIND_COUNT] = {[LISTENER_PLAIN] = "srv.port",
                                                          [LISTENER_TLS] = "srv.tls.port",
                                                          [LISTENER_PROXY] = "srv.proxy.port"};
    const struct settings *settings = &config->settings;
    struct arena arena = {0};
    ARRAY(struct port) ports = {0};
    *ARRAY_ADD(&arena, ports) =
        (struct port){"sendium.http.port", settings->http.host, settings->http.port};
    *ARRAY_ADD(&arena, ports) = (struct port){"sendium.ingress.admin.port", settings->admin.host,
                                              settings->admin.ingress_port};
    EACH(instance, config->instances) {
        if (instance->type != INSTANCE_SMPP_SERVER || !instance->enabled)
            continue;
        for (size_t kind = 0; kind < LISTENER_KIND_COUNT; kind++) {
            const struct listener_settings *listener = &instance->server.listeners[kind];
            if (listener->enabled)
                *ARRAY_ADD(&arena, ports) = (struct port){
                    arena_format(&arena, "outSms.instance.%s.%s", instance->name, keys[kind]),
                    listener->host, listener->port};
        }
    }

    qsort(ports.items, ports.count, sizeof(*ports.items), compare_ports);
    for (size_t i = 1; i < ports.count; i++) {
        const struct port *earlier = &ports.items[i - 1];
        const struct port *later = &ports.items[i];
        if (collide(earlier, later))
            problems_warning(lookup->problems, lookup_place(lookup, later->key),
                             "%s and %s are both %u, and the ingress cannot listen there twice",
                             later->key, earlier->key, later->number);
    }
    arena_free(&arena);
}
