#include "router_queue/router_queue.h"

size_t router_queue_room(const struct router_queue *router_queue)
{
    size_t capacity = (size_t)router_queue->step->settings->sms.router_queue_capacity;
    size_t depth = HASH_COUNT(router_queue->by_id);
    return router_queue->step->stopping || depth > capacity ? 0 : capacity - depth;
}

size_t router_queue_room_for_unroutable(const struct router_queue *router_queue)
{
    size_t most =
        MIN((size_t)(router_queue->step->settings->sms.router_queue_capacity + 1) / 2, PAGE_SIZE);
    return MIN(router_queue_room(router_queue), most - MIN(most, router_queue->were_unroutable));
}

static struct selected **list_of(struct router_queue *router_queue, const struct selected *selected)
{
    return &router_queue->unclaimed[selected->was_unroutable
                                        ? UNCLAIMED_UNROUTABLE
                                        : PRIORITY_COUNT - 1 - selected->selection.priority];
}

struct selected *router_queue_find(const struct router_queue *router_queue, struct message_id id)
{
    struct selected *selected;
    HASH_FIND_ID(router_queue->by_id, id, selected);
    return selected;
}

static void enqueue(struct router_queue *router_queue, struct selection selection,
                    bool was_unroutable)
{
    struct selected *selected = NEW(struct selected);
    selection.priority = MIN(selection.priority, PRIORITY_COUNT - 1);
    selected->selection = selection;
    selected->was_unroutable = was_unroutable;
    router_queue->were_unroutable += was_unroutable;
    HASH_ADD_ID(router_queue->by_id, selection.id, selected);
    DL_APPEND(*list_of(router_queue, selected), selected);
}

void router_queue_add(struct router_queue *router_queue, struct selection selection,
                      bool was_unroutable)
{
    STORE(router_queue, select, &selection);
    enqueue(router_queue, selection, was_unroutable);
    router_queue->step->counters.selected++;
    router_queue->step->selected = true;
}

void router_queue_claim(struct router_queue *router_queue, struct selected *selected,
                        const struct session *holder)
{
    DL_DELETE(*list_of(router_queue, selected), selected);
    selected->holder = holder;
    router_queue->claimed++;
}

void router_queue_return(struct router_queue *router_queue, struct selected *selected)
{
    if (selected->holder == NULL)
        return;
    selected->holder = NULL;
    router_queue->claimed--;
    DL_PREPEND(*list_of(router_queue, selected), selected);
}

void router_queue_return_all(struct router_queue *router_queue, const struct session *holder)
{
    if (router_queue->by_id == NULL)
        return;
    /* From the last selected to the first, as each goes to the front. */
    UT_hash_table *table = router_queue->by_id->hh.tbl;
    for (struct selected *selected = ELMT_FROM_HH(table, table->tail); selected != NULL;
         selected = selected->hh.prev) {
        if (selected->holder == holder)
            router_queue_return(router_queue, selected);
    }
}

void router_queue_forget(struct router_queue *router_queue, struct message_id id)
{
    struct selected *selected = router_queue_find(router_queue, id);
    if (selected == NULL)
        return;
    STORE(router_queue, forget, id);
    if (selected->holder != NULL)
        router_queue->claimed--;
    else
        DL_DELETE(*list_of(router_queue, selected), selected);
    router_queue->were_unroutable -= selected->was_unroutable;
    HASH_DISCARD(router_queue->by_id, selected, free);
}

void router_queue_free(struct router_queue *router_queue)
{
    HASH_RELEASE(router_queue->by_id, free);
}

struct message_ids router_queue_restore(struct router_queue *router_queue, struct message_id after)
{
    struct arena *arena = &router_queue->step->arena;
    struct selections page = {0};
    STORE(router_queue, restore, after, PAGE_SIZE, arena, &page);
    struct message_ids ids = {0};
    EACH(selection, page) {
        enqueue(router_queue, *selection, false);
        *ARRAY_ADD(arena, ids) = selection->id;
    }
    return ids;
}
