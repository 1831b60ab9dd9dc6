#include "router/provider_news.h"

static struct provider_state state_of(void *context, const char *provider)
{
    const struct provider_news *news = context;
    struct bytes name = bytes_of(provider);
    struct provider_state state = {0};
    int64_t down_since = news->known_since;

    EACH(known, news->selected->providers) {
        if (bytes_equal(known->name, name)) {
            state.bound = known->binds > 0;
            state.paused = known->paused;
            down_since = known->down_since ? known->down_since : down_since;
        }
    }
    EACH(queue, news->selected->queues)
        if (bytes_equal(queue->destination, name))
            state.queue_size += queue->depth;
    state.down_for = state.bound ? 0 : MAX(news->now - down_since, 0);
    return state;
}

void provider_news_inform(const struct provider_news *news, struct routing *routing)
{
    struct provider_news context = *news;
    routing_observe(routing, state_of, &context);
}

void provider_news_plan_evacuation(const struct provider_news *news, const struct routing *routing,
                                   struct rpc_select_request *select, struct arena *arena)
{
    EACH(queue, news->selected->queues) {
        int64_t left = routing_time_to_evacuation(routing, queue->destination, queue->pool);
        if (left == 0)
            *ARRAY_ADD(arena, select->evacuate) = *queue;
        else
            select->wait = MIN(select->wait, left);
    }
}
