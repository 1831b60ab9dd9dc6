#include "operator/status.h"

#include "base/clock.h"
#include "json/text.h"

bool status_begin(struct status *status, const struct rpc_watch_response *readiness,
                  struct error *error)
{
    struct arena *arena = &status->arena;
    protocol_copy(RPC_WATCH_RESPONSE_FIELDS, readiness, &status->readiness, arena);
    struct profile_request backends = {
        .pending = arena_string(arena, readiness->pending),
        .router_queue = arena_string(arena, readiness->router_queue),
        .routed_work = arena_string(arena, readiness->routed_work),
        .receipts = arena_string(arena, readiness->receipts),
    };
    return profile_resolve(backends, &status->profile, error);
}

void status_finish(struct status *status, const struct rpc_describe_response *description,
                   struct instance_list instances, int64_t now)
{
    status->now = now;
    status->diagnosis = diagnose(&status->readiness, description, instances, now, &status->arena);
    if (description == NULL)
        return;
    status->described = true;
    status->description = *description;
    diagnose_applications(&status->diagnosis, description, instances, &status->arena);
}

bool status_is_ready(const struct status *status)
{
    return status->readiness.sms_storage.up && status->readiness.dlr_storage.up;
}

uint64_t status_count_inbound(const struct status *status)
{
    uint64_t count = 0;
    EACH(backlog, status->description.inbound)
        count += backlog->depth;
    return count;
}

/* JSON */

static json_t *check_json(const char *name, struct rpc_check check)
{
    return json_pack("{ss sb so*}", "name", name, "up", check.up, "reason",
                     check.up ? NULL : json_text(check.reason));
}

static json_t *finding_json(const struct finding *finding)
{
    return json_pack("{ss so* so}", "kind", finding->kind, "provider",
                     finding->provider.data ? json_text(finding->provider) : NULL, "text",
                     json_text(bytes_of(finding->text)));
}

static json_t *with_depth(json_t *object, uint64_t depth, int64_t age)
{
    json_object_set_new(object, "depth", json_integer((json_int_t)depth));
    json_object_set_new(object, "oldest_age_seconds",
                        json_integer(depth > 0 ? MAX(age, 0) / SECOND : 0));
    return object;
}

static json_t *provider_json(const struct provider_view *view, int64_t now)
{
    const struct rpc_provider *provider = &view->provider;
    json_t *object = json_pack(
        "{so ss sI so* so*}", "name", json_text(provider->name), "state",
        provider_state_name(view->state), "binds", (json_int_t)provider->binds, "dispatcher",
        provider->holder.size > 0 && !provider->awaited ? json_text(provider->holder) : NULL,
        "down_since",
        provider->down_since != 0 ? json_string(clock_format(provider->down_since).text) : NULL);
    return with_depth(object, view->depth, now - view->oldest_at);
}

static void add_description(json_t *report, const struct status *status)
{
    const struct rpc_describe_response *description = &status->description;
    json_t *stages = json_array();
    EACH(stage, description->stages) {
        json_t *object = json_pack("{so so}", "name", json_text(stage->name), "backend",
                                   json_text(stage->backend));
        json_array_append_new(stages,
                              with_depth(object, stage->depth, status->now - stage->oldest_at));
    }
    json_object_set_new(report, "stages", stages);
    json_t *providers = json_array();
    EACH(view, status->diagnosis.providers)
        json_array_append_new(providers, provider_json(view, status->now));
    json_object_set_new(report, "providers", providers);

    const struct {
        const char *name;
        uint64_t value;
    } counts[] = {
        {"routers", description->routers},
        {"unroutable", description->unroutable},
        {"awaited_receipts", description->awaited_receipts},
        {"unmatched_receipts", description->unmatched_receipts},
        {"outbox", description->outbox},
        {"inbound", status_count_inbound(status)},
        {"given_up", description->exhausted},
        {"finished", description->finished_statuses},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(report, counts[i].name, json_integer((json_int_t)counts[i].value));
}

json_t *status_json(const struct status *status)
{
    const struct profile *profile = &status->profile;
    json_t *report =
        json_pack("{ss ss sb ss sb s[oo]}", "profile", profile->name, "receipts_backend",
                  backend_kind_name(profile->receipts), "durable", profile_is_durable(profile),
                  "guarantee", profile->guarantee, "ready", status_is_ready(status), "checks",
                  check_json("sendium-sms-storage", status->readiness.sms_storage),
                  check_json("sendium-dlr-storage", status->readiness.dlr_storage));
    if (status->described)
        add_description(report, status);
    json_t *problems = json_array();
    EACH(finding, status->diagnosis.findings)
        json_array_append_new(problems, finding_json(finding));
    json_object_set_new(report, "problems", problems);
    return report;
}

json_t *status_json_without_store(const struct error *cause)
{
    struct finding finding = {.kind = "no-store", .text = cause->text};
    return json_pack("{sb s[o]}", "ready", false, "problems", finding_json(&finding));
}
