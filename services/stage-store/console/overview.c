#include "console/overview.h"

#include "command/report.h"
#include "server/readiness.h"

/* Ages are taken here, because the browser's clock may be wrong. Null if `since` is unset. */
static json_t *age_of(int64_t since, int64_t now)
{
    return since == 0 ? json_null() : json_integer(MAX(now - since, 0));
}

static json_t *profile_of(const struct profile *profile)
{
    return json_pack("{ss ss sb ss}", "name", profile->name, "receipts",
                     backend_kind_name(profile->receipts), "durable", profile_is_durable(profile),
                     "guarantee", profile->guarantee);
}

static json_t *readiness_of(struct store *store)
{
    struct health health = {0};
    struct buffer text = {0};
    store_readiness(store, &health);
    health_write_json(&health, &text);
    json_t *readiness = json_loads(buffer_string(&text), 0, NULL);
    buffer_free(&text);
    health_free(&health);
    return readiness;
}

static json_t *stages_of(const struct rpc_describe_response *description, int64_t now)
{
    json_t *stages = json_object();
    EACH(stage, description->stages) {
        json_object_set_new(stages, (const char *)stage->name.data,
                            json_pack("{sI so}", "depth", (json_int_t)stage->depth, "oldest_age",
                                      age_of(stage->oldest_at, now)));
    }
    return stages;
}

static json_t *provider_of(const struct rpc_describe_response *description,
                           const struct rpc_provider *provider, int64_t now)
{
    json_t *queues = json_array();
    EACH(queue, description->queues) {
        if (bytes_equal(queue->destination, provider->name))
            json_array_append_new(queues, json_pack("{so sI so}", "pool", json_text(queue->pool),
                                                    "depth", (json_int_t)queue->depth, "oldest_age",
                                                    age_of(queue->oldest_at, now)));
    }
    return json_pack("{so sI sb sb so so}", "name", json_text(provider->name), "binds",
                     (json_int_t)provider->binds, "paused", provider->paused, "leased",
                     provider->holder.size > 0, "down_for", age_of(provider->down_since, now),
                     "queues", queues);
}

static json_t *figures_of(const struct rpc_describe_response *description, int64_t now)
{
    json_t *providers = json_array();
    EACH(provider, description->providers)
        json_array_append_new(providers, provider_of(description, provider, now));
    /* clang-format off */
    return json_pack("{so so sI sI sI sI sI}",
                     "stages", stages_of(description, now),
                     "providers", providers,
                     "unroutable", (json_int_t)description->unroutable,
                     "awaited_receipts", (json_int_t)description->awaited_receipts,
                     "unmatched_receipts", (json_int_t)description->unmatched_receipts,
                     "outbox", (json_int_t)description->outbox,
                     "exhausted", (json_int_t)description->exhausted);
    /* clang-format on */
}

static json_t *trend_of(const struct trend *trend)
{
    int64_t now = clock_monotonic();
    json_t *ages = json_array();
    for (size_t i = 0; i < trend_count(trend); i++)
        json_array_append_new(ages, json_integer(now - trend_sample(trend, i)->at));

    json_t *columns = json_pack("{sI so}", "interval", (json_int_t)TREND_INTERVAL, "age", ages);
    for (enum series series = 0; series < SERIES_COUNT; series++) {
        json_t *column = json_array();
        for (size_t i = 0; i < trend_count(trend); i++)
            json_array_append_new(column,
                                  json_integer((json_int_t)trend_sample(trend, i)->values[series]));
        json_object_set_new(columns, series_name(series), column);
    }
    return columns;
}

json_t *overview_of(struct store *store)
{
    /* While a step hangs the report still has figures, but nobody knows if they hold. */
    json_t *figures = readiness_outage(store) == NULL
                          ? figures_of(&store->report.description, clock_now())
                          : json_null();
    return json_pack("{ss so so so so}", "version", SENDIUM_VERSION, "profile",
                     profile_of(&store->settings.profile), "readiness", readiness_of(store),
                     "figures", figures, "trend", trend_of(&store->trend));
}
