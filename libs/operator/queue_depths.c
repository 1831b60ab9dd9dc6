#include "operator/queue_depths.h"

#include "base/clock.h"
#include "json/text.h"

#include <stdlib.h>

struct queue_depths queue_depths_begin(void)
{
    return (struct queue_depths){.most = UINT64_MAX};
}

bool queue_depths_add(struct queue_depths *depths,
                      const struct rpc_count_scheduled_response *response)
{
    depths->cursor = response->cursor;
    depths->scheduled += response->scheduled;
    depths->most = MIN(depths->most, response->others);
    depths->of[RPC_WAITING_UNROUTABLE] = response->unroutable;
    depths->of[RPC_WAITING_SCHEDULED] = MIN(depths->scheduled, depths->most);
    depths->of[RPC_WAITING_UNROUTED] = depths->most - depths->of[RPC_WAITING_SCHEDULED];
    return response->more && depths->scheduled < depths->most;
}

const char *queue_provider_state(const struct rpc_describe_response *description, struct bytes name)
{
    EACH(provider, description->providers) {
        if (bytes_equal(provider->name, name) && (provider->paused || provider->binds > 0))
            return provider->paused ? "paused" : "bound";
    }
    return "unbound";
}

static int compare_queues(const void *first, const void *second)
{
    const struct rpc_queue *a = first, *b = second;
    int order = bytes_compare(a->destination, b->destination);
    return order != 0 ? order : bytes_compare(a->pool, b->pool);
}

void queues_sort(struct rpc_describe_response *description)
{
    if (description->queues.count > 1)
        qsort(description->queues.items, description->queues.count, sizeof(struct rpc_queue),
              compare_queues);
}

const char *waiting_name(enum rpc_waiting waiting)
{
    static const char *const names[] = {
        [RPC_WAITING_ROUTED] = "routed",
        [RPC_WAITING_UNROUTED] = "unrouted",
        [RPC_WAITING_SCHEDULED] = "scheduled",
        [RPC_WAITING_UNROUTABLE] = "unroutable",
    };
    return names[waiting];
}

json_t *queues_json(const struct rpc_describe_response *description,
                    const struct queue_depths *depths)
{
    json_t *queues = json_array();
    EACH(queue, description->queues) {
        json_array_append_new(
            queues, json_pack("{so so sI ss ss}", "provider", json_text(queue->destination), "pool",
                              json_text_or_null(queue->pool), "messages", (json_int_t)queue->depth,
                              "oldest_at", clock_format(queue->oldest_at).text, "link",
                              queue_provider_state(description, queue->destination)));
    }
    json_t *report = json_pack("{so}", "queues", queues);
    for (enum rpc_waiting why = RPC_WAITING_UNROUTED; why <= RPC_WAITING_UNROUTABLE; why++)
        json_object_set_new(report, waiting_name(why), json_integer((json_int_t)depths->of[why]));
    return report;
}
