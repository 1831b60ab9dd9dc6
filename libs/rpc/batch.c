#include "rpc/batch.h"

#include "base/clock.h"
#include "base/collections.h"
#include "base/log.h"
#include "base/random.h"

enum {
    MOST_ITEMS = 4096,
    MOST_BYTES = RPC_LARGEST_MESSAGE / 4,
    CALL_TIMEOUT = 10 * SECOND,
    FIRST_RETRY = 20,
    LONGEST_RETRY = 500,
};

struct gathering {
    struct gathering *prev, *next;
    struct arena arena;
    void *request;
    size_t items;
    size_t bytes;
    bool sent; /* so nothing more may join, as a repeat must be the same */
};

struct rpc_batch {
    struct rpc_client *client;
    struct rpc_batch_options options;
    struct gathering *queue;
    struct rpc_pending *call; /* for the head of the queue */
    uv_timer_t timer;         /* for the end of this loop iteration, or for a retry */
    uint32_t failures;
    struct random random;
};

static void send_first(uv_timer_t *timer);

/* A timer of zero lets the rest of this iteration's items join, and adds no delay. */
static void send_after(struct rpc_batch *batch, int64_t delay)
{
    if (batch->queue != NULL && batch->call == NULL && !uv_is_active((uv_handle_t *)&batch->timer))
        uv_timer_start(&batch->timer, send_first, (uint64_t)delay, 0);
}

static void free_gathering(struct gathering *gathering)
{
    arena_free(&gathering->arena);
    free(gathering);
}

static void on_reply(void *context, const struct rpc_reply *reply)
{
    struct rpc_batch *batch = context;
    batch->call = NULL;
    if (reply->error != NULL) {
        if (batch->failures++ == 0)
            log_warning("%s failed and will be repeated: %s",
                        rpc_method_describe(batch->options.method)->name, reply->error->text);
        send_after(batch,
                   random_backoff(&batch->random, batch->failures, FIRST_RETRY, LONGEST_RETRY));
        return;
    }
    struct gathering *gathering = batch->queue;
    DL_DELETE(batch->queue, gathering);
    batch->failures = 0;
    send_after(batch, 0);
    if (batch->options.answered != NULL)
        batch->options.answered(batch->options.context, gathering->request, reply->response);
    free_gathering(gathering);
}

static void send_first(uv_timer_t *timer)
{
    struct rpc_batch *batch = timer->data;
    batch->queue->sent = true;
    batch->call = rpc_client_call(batch->client, batch->options.method, batch->queue->request,
                                  CALL_TIMEOUT, on_reply, batch);
}

static bool has_room(const struct gathering *gathering, size_t size)
{
    return !gathering->sent && gathering->items < MOST_ITEMS &&
           gathering->bytes + size <= MOST_BYTES;
}

void *rpc_batch_add(struct rpc_batch *batch, size_t size, struct arena **arena)
{
    if (batch->queue == NULL || !has_room(batch->queue->prev, size)) {
        const pb_msgdesc_t *descriptor = rpc_method_describe(batch->options.method)->request;
        struct gathering *fresh = NEW(struct gathering);
        fresh->request = arena_allocate(&fresh->arena, 1, protocol_size_of(descriptor));
        DL_APPEND(batch->queue, fresh);
    }
    struct gathering *last = batch->queue->prev;
    last->items++;
    last->bytes += size;
    send_after(batch, 0);
    *arena = &last->arena;
    return last->request;
}

bool rpc_batch_is_empty(const struct rpc_batch *batch)
{
    return batch->queue == NULL;
}

struct rpc_batch *rpc_batch_create(struct rpc_client *client,
                                   const struct rpc_batch_options *options)
{
    struct rpc_batch *batch = NEW(struct rpc_batch);
    batch->client = client;
    batch->options = *options;
    batch->random = random_seeded_by_kernel();
    uv_timer_init(rpc_client_loop(client), &batch->timer);
    batch->timer.data = batch;
    return batch;
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void rpc_batch_free(struct rpc_batch *batch)
{
    if (batch == NULL)
        return;
    rpc_client_cancel(batch->call);
    struct gathering *gathering, *following;
    DL_FOREACH_SAFE(batch->queue, gathering, following)
        free_gathering(gathering);
    uv_close((uv_handle_t *)&batch->timer, on_timer_closed);
}
