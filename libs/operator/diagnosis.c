#include "operator/diagnosis.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define SLOW MINUTE                /* for a message to wait for a provider that is bound */
#define SLOW_INBOUND (10 * SECOND) /* for an inbound message to wait for its webhook */
#define WHOLE_GATEWAY ((struct bytes){0})

struct examination {
    struct diagnosis diagnosis;
    const struct rpc_describe_response *description;
    int64_t now;
    struct arena *arena;
};

const char *provider_state_name(enum provider_state state)
{
    static const char *const names[] = {
        [PROVIDER_BOUND] = "bound",
        [PROVIDER_RECEIVES_ONLY] = "receives-only",
        [PROVIDER_PAUSED] = "paused",
        [PROVIDER_UNBOUND] = "unbound",
        [PROVIDER_NO_DISPATCHER] = "no-dispatcher",
        [PROVIDER_NOT_CONFIGURED] = "not-configured",
    };
    return names[state];
}

/* Providers */

static enum provider_state state_of(const struct provider_view *view)
{
    const struct instance *instance = view->instance;
    if (view->provider.holder.size == 0 || view->provider.awaited)
        return instance != NULL ? PROVIDER_NO_DISPATCHER : PROVIDER_NOT_CONFIGURED;
    if (view->provider.binds > 0)
        return PROVIDER_BOUND;
    if (instance != NULL && instance->provider.transceivers + instance->provider.transmitters == 0)
        return PROVIDER_RECEIVES_ONLY;
    return PROVIDER_UNBOUND;
}

static bool is_paused(const struct provider_view *view)
{
    return view->provider.paused || (view->instance != NULL && view->instance->paused);
}

static struct provider_view *obtain_view(struct examination *examination, struct bytes name)
{
    EACH(view, examination->diagnosis.providers) {
        if (bytes_equal(view->provider.name, name))
            return view;
    }
    struct provider_view *view = ARRAY_ADD(examination->arena, examination->diagnosis.providers);
    view->provider.name = name;
    EACH(provider, examination->description->providers) {
        if (bytes_equal(provider->name, name))
            view->provider = *provider;
    }
    return view;
}

static int compare_names(const void *a, const void *b)
{
    return bytes_compare(((const struct provider_view *)a)->provider.name,
                         ((const struct provider_view *)b)->provider.name);
}

static void list_providers(struct examination *examination, struct instance_list instances)
{
    EACH(instance, instances) {
        if (instance->type == INSTANCE_SMPP_CLIENT && instance->enabled)
            obtain_view(examination, bytes_of(instance->name))->instance = instance;
    }
    EACH(provider, examination->description->providers) {
        if (provider->holder.size > 0)
            obtain_view(examination, provider->name);
    }
    EACH(queue, examination->description->queues) {
        struct provider_view *view = obtain_view(examination, queue->destination);
        view->oldest_at =
            view->depth > 0 ? MIN(view->oldest_at, queue->oldest_at) : queue->oldest_at;
        view->depth += queue->depth;
    }
    struct diagnosis *diagnosis = &examination->diagnosis;
    if (diagnosis->providers.count > 0)
        qsort(diagnosis->providers.items, diagnosis->providers.count, sizeof(struct provider_view),
              compare_names);
}

/* Findings */

static struct finding *find(struct examination *examination, const char *kind,
                            struct bytes provider, const char *format, ...) PRINTF_LIKE(4, 5);

static struct finding *find(struct examination *examination, const char *kind,
                            struct bytes provider, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    struct finding *finding = ARRAY_ADD(examination->arena, examination->diagnosis.findings);
    *finding =
        (struct finding){kind, provider, .text = arena_string(examination->arena, bytes_of(text))};
    return finding;
}

static const char *age(const struct examination *examination, int64_t since)
{
    return arena_format(examination->arena, "%s",
                        clock_format_duration(examination->now - since).text);
}

static void examine_pause(struct examination *examination, const struct provider_view *view,
                          const char *name)
{
    if (view->provider.paused)
        find(examination, "paused", view->provider.name,
             "%s is paused. `sendium provider resume %s` lets its messages go.", name, name);
    if (view->instance != NULL && view->instance->paused)
        find(examination, "paused", view->provider.name,
             "%s is paused by `pause=true` in smsg.properties.", name);
}

static void examine_binds(struct examination *examination, const struct provider_view *view,
                          const char *name)
{
    struct bytes provider = view->provider.name;
    const char *kind = provider_state_name(view->state);
    if (view->state == PROVIDER_NO_DISPATCHER)
        find(examination, kind, provider,
             "No dispatcher serves %s. Start sendium-dispatcher, or check its log and "
             "sendium.dispatcher.providers.",
             name);
    else if (view->state == PROVIDER_UNBOUND)
        find(examination, kind, provider,
             "%s has had no bind for %s. The dispatcher's log says why.", name,
             age(examination, view->provider.down_since));
    else if (view->state != PROVIDER_BOUND && view->depth > 0)
        find(examination, kind, provider,
             "Messages wait for %s, which %s. Change that, or move them with `sendium queue "
             "reroute %s`.",
             name, view->instance ? "has no bind that sends" : "is not an enabled provider", name);
    else if (view->depth > 0 && !is_paused(view) && examination->now - view->oldest_at >= SLOW)
        find(examination, "slow", provider,
             "%s is bound, but its oldest message was accepted %s ago. It may be throttling or "
             "refusing, or its `tps` may be too low.",
             name, age(examination, view->oldest_at));
}

static void examine_readiness(struct examination *examination,
                              const struct rpc_watch_response *readiness)
{
    const struct rpc_describe_response *description = examination->description;
    const struct rpc_check *check =
        readiness->sms_storage.up ? &readiness->dlr_storage : &readiness->sms_storage;
    bool draining = description != NULL && description->draining;
    bool full = description != NULL && description->full.size > 0;
    if (draining)
        find(examination, "draining", WHOLE_GATEWAY,
             "New messages are refused, as the gateway is draining. `sendium drain --cancel` "
             "admits them again.");
    if (full)
        find(examination, "full", WHOLE_GATEWAY, "New messages are refused: %.*s.",
             BYTES_ARGUMENTS(description->full));
    if (!check->up && !draining && !full)
        find(examination, "not-ready", WHOLE_GATEWAY, "The stage-store is not ready: %.*s.",
             BYTES_ARGUMENTS(check->reason));
}

static void examine_stages(struct examination *examination)
{
    const struct rpc_describe_response *description = examination->description;
    if (description->routers == 0)
        find(examination, "no-router", WHOLE_GATEWAY,
             "No router is connected, so nothing is routed. Start sendium-router, or read its "
             "log.")
            ->stops_routing = true;
    if (description->routed_work_full)
        find(examination, "routing-full", WHOLE_GATEWAY,
             "Nothing more is routed until a provider takes some of what waits: routed work is "
             "full (sendium.sms.routed-work.capacity).")
            ->stops_routing = true;
    if (description->unroutable > 0)
        find(examination, "unroutable", WHOLE_GATEWAY,
             "%" PRIu64 " %s no route. `sendium route` explains the rules, and a change to "
             "routingTable.conf tries again.",
             description->unroutable,
             description->unroutable == 1 ? "message has" : "messages have");
    if (description->exhausted > 0)
        find(examination, "given-up", WHOLE_GATEWAY,
             "%" PRIu64 " outbox %s given up. `sendium outbox replay` tries again.",
             description->exhausted, description->exhausted == 1 ? "item was" : "items were");
}

/* A party's name is its kind, a colon and its own name. */
static void examine_share(struct examination *examination, const struct rpc_share *share)
{
    struct bytes name = share->party, kind;
    bytes_split(&name, BYTES(":"), &kind);
    bool is_provider = bytes_is(kind, "provider");
    const char *login =
        bytes_is(kind, "smpp") ? "messages of SMPP login" : "messages of HTTP login";
    find(examination, "share-full", WHOLE_GATEWAY,
         "New %s %.*s are refused, as it holds nearly all that others have left of the store "
         "(%.*s). Others are served.",
         is_provider ? "inbound messages of provider" : login, BYTES_ARGUMENTS(name),
         BYTES_ARGUMENTS(share->bound));
}

struct diagnosis diagnose(const struct rpc_watch_response *readiness,
                          const struct rpc_describe_response *description,
                          struct instance_list instances, int64_t now, struct arena *arena)
{
    struct examination examination = {.description = description, .now = now, .arena = arena};
    if (readiness != NULL)
        examine_readiness(&examination, readiness);
    if (description == NULL)
        return examination.diagnosis;

    EACH(share, description->shares)
        examine_share(&examination, share);
    examine_stages(&examination);
    list_providers(&examination, instances);
    EACH(view, examination.diagnosis.providers) {
        const char *name = arena_string(arena, view->provider.name);
        view->state = state_of(view);
        examine_pause(&examination, view, name);
        examine_binds(&examination, view, name);
        if (is_paused(view))
            view->state = PROVIDER_PAUSED;
    }
    return examination.diagnosis;
}

/* Applications */

static bool has_webhook(struct instance_list instances, struct bytes provider)
{
    EACH(instance, instances) {
        if (instance->type == INSTANCE_SMPP_CLIENT && bytes_is(provider, instance->name))
            return bytes_of(instance->provider.forward_url).size > 0;
    }
    return false;
}

static void examine_inbound(struct examination *examination,
                            const struct rpc_outbox_backlog *backlog, bool has_place)
{
    const char *name = arena_string(examination->arena, backlog->name);
    const char *what = backlog->depth == 1 ? "inbound message of" : "inbound messages of";
    if (!has_place)
        find(examination, "no-webhook", backlog->name,
             "%" PRIu64 " %s %s cannot be delivered until it has a forward.mo.url. What has "
             "waited for sendium.dlr.retention is dropped.",
             backlog->depth, what, name);
    else if (backlog->failing || backlog->waited >= SLOW_INBOUND)
        find(examination, "inbound-waiting", backlog->name,
             "Delivery is %s behind, with %" PRIu64 " %s %s. %s",
             clock_format_duration(backlog->waited).text, backlog->depth, what, name,
             backlog->failing ? "Its forward.mo.url fails; the dispatcher's log says why."
                              : "Its forward.mo.url is slow, or no dispatcher runs.");
}

static void examine_receipts(struct examination *examination,
                             const struct rpc_outbox_backlog *backlog)
{
    const char *cause = backlog->failing ? "Its callback URL fails; the dispatcher's log says why."
                                         : "Its callback URL is slow, or no dispatcher runs.";
    if (backlog->smpp)
        cause = backlog->failing ? "Its client does not acknowledge them."
                                 : "It is slow, or has no bind that receives.";
    find(examination, "receipts-waiting", WHOLE_GATEWAY,
         "Delivery is %s behind, with %" PRIu64 " %s for %s login %.*s. %s",
         clock_format_duration(backlog->waited).text, backlog->depth,
         backlog->depth == 1 ? "receipt" : "receipts", backlog->smpp ? "SMPP" : "HTTP",
         BYTES_ARGUMENTS(backlog->name), cause);
}

void diagnose_applications(struct diagnosis *diagnosis,
                           const struct rpc_describe_response *description,
                           struct instance_list instances, struct arena *arena)
{
    struct examination examination = {*diagnosis, description, .arena = arena};
    EACH(backlog, description->inbound) {
        if (backlog->depth > 0)
            examine_inbound(&examination, backlog, has_webhook(instances, backlog->name));
    }
    EACH(backlog, description->stalled)
        examine_receipts(&examination, backlog);
    *diagnosis = examination.diagnosis;
}
