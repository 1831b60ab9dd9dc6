#include "coordinator/doubts.h"
#include "coordinator/state.h"

/*
 * How long a new epoch keeps a provider for its last holder. A live one reconnects within a
 * fraction of this, and a dead one should not hold up its successor for a whole lease.
 */
#define RESERVATION (3 * SECOND)

enum {
    LONGEST_NAME = 255,
};

static void queue_free(struct queue *queue)
{
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        tally_free(&queue->depths[priority]);
    free((void *)queue->pool.data);
    free(queue);
}

static void link_free(struct link *link)
{
    struct queue *queue, *next;
    DL_FOREACH_SAFE(link->queues, queue, next)
        queue_free(queue);
    free((void *)link->provider.data);
    free(link->holder);
    claim_spans_free(&link->spans);
    free(link);
}

void links_init(struct links *links)
{
    *links = (struct links){0};
    tally_init(&links->routed, STAGE_ROUTED_WORK, LEDGER_ROUTED);
}

void links_free(struct links *links)
{
    HASH_RELEASE(links->by_provider, link_free);
    tally_free(&links->routed);
}

bool link_name_is_valid(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] < ' ')
            return false;
    }
    return name.size > 0 && name.size <= LONGEST_NAME;
}

struct link *link_find(const struct links *links, struct bytes provider)
{
    struct link *link;
    HASH_FIND(hh, links->by_provider, provider.size ? (const void *)provider.data : "",
              provider.size, link);
    return link;
}

struct link *link_obtain(struct coordinator *coordinator, struct bytes provider)
{
    struct link *link = link_find(&coordinator->links, provider);
    if (link == NULL) {
        link = NEW(struct link);
        link->provider = bytes_at(bytes_to_string(provider), provider.size);
        link->down_since = coordinator->now;
        HASH_ADD_KEYPTR(hh, coordinator->links.by_provider, link->provider.data, provider.size,
                        link);
        coordinator->links.version++;
    }
    return link;
}

void link_set_binds(struct coordinator *coordinator, struct link *link, uint32_t binds)
{
    if (binds == link->binds)
        return;
    link->binds = binds;
    link->down_since = binds > 0 ? 0 : coordinator->now;
    coordinator->links.version++;
}

static struct bytes entry_name(struct coordinator *coordinator, const char *kind,
                               const struct link *link)
{
    return bytes_of(
        arena_format(&coordinator->arena, "%s\t%.*s", kind, BYTES_ARGUMENTS(link->provider)));
}

void link_set_paused(struct coordinator *coordinator, struct link *link, bool paused)
{
    link->paused = paused;
    coordinator->links.version++;
    struct ledger_entry entry = {.name = entry_name(coordinator, LEDGER_PAUSED, link),
                                 .number = paused};
    ledger_write(coordinator, STAGE_PENDING, &entry);
}

struct bytes link_lease_name(struct coordinator *coordinator, const struct link *link)
{
    return entry_name(coordinator, LEDGER_LEASE, link);
}

void link_set_holder(struct coordinator *coordinator, struct link *link, struct bytes holder)
{
    coordinator->links.version += !bytes_equal(holder, bytes_of(link->holder));
    free(link->holder);
    link->holder = holder.size > 0 ? bytes_to_string(holder) : NULL;
    claim_spans_reset(coordinator, link);
}

bool link_awaits_holder(const struct link *link)
{
    return link->holder != NULL && link->session == NULL;
}

bool link_is_reserved(const struct coordinator *coordinator, const struct link *link)
{
    return link_awaits_holder(link) &&
           coordinator->monotonic - coordinator->links.began < RESERVATION;
}

bool links_are_settled(const struct links *links)
{
    for (const struct link *link = links->by_provider; link != NULL; link = link->hh.next) {
        if (link_awaits_holder(link))
            return false;
    }
    return true;
}

struct queue *queue_obtain(struct coordinator *coordinator, const struct work_lane *lane)
{
    struct link *link = link_obtain(coordinator, lane->destination);
    struct queue *queue;
    DL_FOREACH(link->queues, queue) {
        if (queue->state == lane->state && bytes_equal(queue->pool, lane->pool))
            return queue;
    }

    queue = NEW(struct queue);
    queue->link = link;
    queue->pool = bytes_at(bytes_to_string(lane->pool), lane->pool.size);
    queue->state = lane->state;
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        tally_init(&queue->depths[priority], STAGE_ROUTED_WORK, LEDGER_WORK_FORMAT, lane->state,
                   priority, BYTES_ARGUMENTS(lane->destination), BYTES_ARGUMENTS(lane->pool));
    }
    DL_APPEND(link->queues, queue);
    coordinator->links.version++;
    return queue;
}

struct work_lane queue_lane(const struct queue *queue, uint8_t priority)
{
    return (struct work_lane){queue->link->provider, queue->pool, (uint8_t)queue->state, priority};
}

int64_t queue_depth(const struct queue *queue)
{
    int64_t depth = 0;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        depth += queue->depths[priority].value;
    return depth;
}

static struct queue *count(struct coordinator *coordinator, const struct work *work, int amount)
{
    if (work->lane.state == WORK_TERMINAL)
        return NULL;
    struct queue *queue = queue_obtain(coordinator, &work->lane);
    tally_add(coordinator, &queue->depths[work->lane.priority], amount);
    coordinator->links.work_depth += amount;
    return queue;
}

void queues_enter(struct coordinator *coordinator, const struct work *work)
{
    struct queue *queue = count(coordinator, work, 1);
    if (queue == NULL)
        return;
    lane_expect(&queue->lanes[work->lane.priority], work->due);
    if (queue_depth(queue) == 1) {
        queue->oldest_at = message_id_time(work->id);
        /* A router may have to move work that waits for a provider which cannot take it. */
        if (queue->link->binds == 0)
            coordinator->links.version++;
    }
}

void queues_leave(struct coordinator *coordinator, const struct work *work)
{
    count(coordinator, work, -1);
}

static bool queue_is_idle(const struct queue *queue)
{
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        if (!tally_is_idle(&queue->depths[priority]))
            return false;
    }
    /* While the provider is bound, its cursors spare the next work a walk over deleted rows. */
    return queue->link->binds == 0;
}

void links_sweep(struct coordinator *coordinator)
{
    claim_spans_narrow(coordinator);
    struct links *links = &coordinator->links;
    bool lapsed = coordinator->monotonic - links->began >= coordinator->settings->rpc.lease;
    for (struct link *link = links->by_provider; link != NULL; link = link->hh.next) {
        if (lapsed && link_awaits_holder(link)) {
            log_warning("%s did not come back for provider %.*s; its lease has lapsed",
                        link->holder, BYTES_ARGUMENTS(link->provider));
            doubts_inherit(coordinator, link);
            link_set_holder(coordinator, link, (struct bytes){0});
        }
        struct queue *queue, *next;
        DL_FOREACH_SAFE(link->queues, queue, next) {
            if (queue_is_idle(queue)) {
                /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist. */
                DL_DELETE(link->queues, queue);
                queue_free(queue);
            }
        }
    }
}
