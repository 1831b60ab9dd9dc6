/* What the stage-store says of the providers' binds and queues, and what follows from it. */
#pragma once

#include "protocol/protocol.h"
#include "routing/routing.h"

struct provider_news {
    const struct rpc_select_response *selected;
    int64_t known_since; /* a provider that the store has never heard of is down from then on */
    int64_t now;
};

void provider_news_inform(const struct provider_news *news, struct routing *routing);

/*
 * Lists in `select` the queues whose work should go elsewhere, and shortens its wait to when the
 * next queue will be one of them. The routing must have been informed. Names are borrowed.
 */
void provider_news_plan_evacuation(const struct provider_news *news, const struct routing *routing,
                                   struct rpc_select_request *select, struct arena *arena);
