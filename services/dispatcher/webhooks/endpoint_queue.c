#include "webhooks/endpoint_queue.h"

struct endpoint_queue *endpoint_queue_obtain(struct endpoint_queue **queues, struct bytes endpoint)
{
    struct endpoint_queue *queue;
    if (endpoint.size == 0)
        endpoint = BYTES("");
    HASH_FIND(hh, *queues, endpoint.data, endpoint.size, queue);
    if (queue == NULL) {
        queue = memory_allocate(1, sizeof(*queue) + endpoint.size);
        memcpy(queue->endpoint, endpoint.data, endpoint.size);
        HASH_ADD_KEYPTR(hh, *queues, queue->endpoint, endpoint.size, queue);
    }
    return queue;
}

static void endpoint_queue_free(struct endpoint_queue *queue)
{
    while (queue->waiting != NULL)
        endpoint_queue_drop_first(queue);
    free(queue);
}

void endpoint_queue_tidy(struct endpoint_queue **queues, struct endpoint_queue *queue)
{
    if (queue->running == 0 && queue->waiting == NULL)
        HASH_DISCARD(*queues, queue, endpoint_queue_free);
}

void endpoint_queues_free(struct endpoint_queue **queues)
{
    HASH_RELEASE(*queues, endpoint_queue_free);
}

void endpoint_queue_join(struct endpoint_queue *queue, const struct rpc_outbox_item *item)
{
    struct waiting_item *waiting = NEW(struct waiting_item);
    protocol_copy(RPC_OUTBOX_ITEM_FIELDS, item, &waiting->item, &waiting->arena);
    DL_APPEND(queue->waiting, waiting);
}

void endpoint_queue_drop_first(struct endpoint_queue *queue)
{
    struct waiting_item *first = queue->waiting;
    if (first->next != NULL)
        first->next->prev = first->prev;
    queue->waiting = first->next;
    arena_free(&first->arena);
    free(first);
}
