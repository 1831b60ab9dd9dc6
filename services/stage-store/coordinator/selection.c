#include "coordinator/state.h"

#define SHORTEST_BACK_OFF SECOND
#define LONGEST_BACK_OFF (5 * MINUTE)

enum {
    MOST_PAGES_IN_A_STEP = 4,
};

static bool survives_with_pending(const struct coordinator *coordinator, enum stage stage)
{
    return storage_shares(&coordinator->storage, STAGE_PENDING, stage);
}

static bool selecting_unschedules(const struct coordinator *coordinator)
{
    return survives_with_pending(coordinator, STAGE_ROUTER_QUEUE) &&
           survives_with_pending(coordinator, STAGE_ROUTED_WORK);
}

static size_t room(const struct coordinator *coordinator)
{
    size_t capacity = (size_t)coordinator->settings->sms.router_queue_capacity;
    size_t depth = HASH_COUNT(coordinator->router_queue.by_id);
    return coordinator->stopping || depth > capacity ? 0 : capacity - depth;
}

static size_t room_for_unroutable(const struct coordinator *coordinator)
{
    size_t most =
        MIN((size_t)(coordinator->settings->sms.router_queue_capacity + 1) / 2, PAGE_SIZE);
    return MIN(room(coordinator), most - MIN(most, coordinator->router_queue.were_unroutable));
}

static struct selected **list_of(struct router_queue *queue, const struct selected *selected)
{
    return &queue->unclaimed[selected->was_unroutable
                                 ? UNCLAIMED_UNROUTABLE
                                 : PRIORITY_COUNT - 1 - selected->selection.priority];
}

struct selected *router_queue_find(const struct router_queue *queue, struct message_id id)
{
    struct selected *selected;
    HASH_FIND_ID(queue->by_id, id, selected);
    return selected;
}

static void enqueue(struct router_queue *queue, struct selection selection, bool was_unroutable)
{
    struct selected *selected = NEW(struct selected);
    selection.priority = MIN(selection.priority, PRIORITY_COUNT - 1);
    selected->selection = selection;
    selected->was_unroutable = was_unroutable;
    queue->were_unroutable += was_unroutable;
    HASH_ADD_ID(queue->by_id, selection.id, selected);
    DL_APPEND(*list_of(queue, selected), selected);
}

static void select_message(struct coordinator *coordinator, struct selection selection,
                           bool was_unroutable)
{
    STORE(&coordinator->storage, router_queue, select, &selection);
    enqueue(&coordinator->router_queue, selection, was_unroutable);
    coordinator->counters.selected++;
    coordinator->step.selected = true;
}

void router_queue_claim(struct router_queue *queue, struct selected *selected,
                        const struct session *holder)
{
    DL_DELETE(*list_of(queue, selected), selected);
    selected->holder = holder;
    queue->claimed++;
}

void router_queue_return(struct router_queue *queue, struct selected *selected)
{
    if (selected->holder == NULL)
        return;
    selected->holder = NULL;
    queue->claimed--;
    DL_PREPEND(*list_of(queue, selected), selected);
}

void router_queue_return_all(struct router_queue *queue, const struct session *holder)
{
    if (queue->by_id == NULL)
        return;
    /* From the last selected to the first, as each goes to the front. */
    UT_hash_table *table = queue->by_id->hh.tbl;
    for (struct selected *selected = ELMT_FROM_HH(table, table->tail); selected != NULL;
         selected = selected->hh.prev) {
        if (selected->holder == holder)
            router_queue_return(queue, selected);
    }
}

void router_queue_forget(struct coordinator *coordinator, struct message_id id)
{
    struct router_queue *queue = &coordinator->router_queue;
    struct selected *selected = router_queue_find(queue, id);
    if (selected == NULL)
        return;
    STORE(&coordinator->storage, router_queue, forget, id);
    if (selected->holder != NULL)
        queue->claimed--;
    else
        DL_DELETE(*list_of(queue, selected), selected);
    queue->were_unroutable -= selected->was_unroutable;
    HASH_DISCARD(queue->by_id, selected, free);
}

static int64_t due_turn(const struct coordinator *coordinator, int64_t not_before)
{
    return not_before > coordinator->now ? MIN(not_before, NEVER / 2000) * 1000 : coordinator->turn;
}

static int64_t next_scheduled(const struct router_queue *queue)
{
    int64_t due = NEVER;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        due = MIN(due, queue->schedule[priority].next_due);
    return due;
}

static int64_t next_unroutable(const struct router_queue *queue)
{
    int64_t due = NEVER;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        due = MIN(due, queue->unroutable[priority].next_due);
    return due <= queue->woken_until ? 0 : due;
}

void selection_admit(struct coordinator *coordinator, struct pending_message *message,
                     const struct envelope *envelope, int64_t not_before)
{
    struct lane *lane = &coordinator->router_queue.schedule[message->place.priority];
    bool is_next = not_before <= coordinator->now && room(coordinator) > 0 &&
                   next_scheduled(&coordinator->router_queue) > coordinator->turn;
    if (!is_next) {
        message->place.due = due_turn(coordinator, not_before);
        lane_expect(lane, message->place.due);
        sources_admit(coordinator, message, envelope);
        return;
    }

    /* All that was due before this turn has been passed, so the cursor may stand just before it. */
    lane->cursor = (struct position){.due = coordinator->turn};
    message->place.due = selecting_unschedules(coordinator) ? 0 : coordinator->turn - 1;
    sources_admit(coordinator, message, envelope);
    select_message(coordinator, (struct selection){message->id, message->place.priority}, false);
}

void selection_reschedule(struct coordinator *coordinator, const struct source *source,
                          int64_t not_before)
{
    struct pending_place place = {.priority = source->message.place.priority,
                                  .due = due_turn(coordinator, not_before)};
    sources_defer(coordinator, source->message.id, source->message.place.unroutable, place);
    lane_expect(&coordinator->router_queue.schedule[place.priority], place.due);
}

/* Whether a message that the schedule lists went further in an earlier epoch of this process. */
static bool is_beyond_schedule(struct coordinator *coordinator, struct message_id id)
{
    if (router_queue_find(&coordinator->router_queue, id) != NULL)
        return true;
    if (survives_with_pending(coordinator, STAGE_ROUTED_WORK))
        return false;
    struct works found = {0};
    STORE(&coordinator->storage, routed_work, read, (struct message_ids){&id, 1},
          &coordinator->arena, &found);
    return found.count > 0;
}

static void select_page(struct coordinator *coordinator, struct lane *lane, uint8_t priority,
                        bool unroutable, int64_t until)
{
    size_t limit =
        unroutable ? room_for_unroutable(coordinator) : MIN(room(coordinator), PAGE_SIZE);
    struct positions page = {0};
    STORE(&coordinator->storage, pending, list_scheduled, priority, unroutable, lane->cursor, limit,
          &coordinator->arena, &page);
    lane_listed(lane, page.count, limit);
    EACH(position, page) {
        if (!lane_pass(lane, *position, until))
            break;
        if (is_beyond_schedule(coordinator, position->id))
            continue;
        select_message(coordinator, (struct selection){position->id, priority}, unroutable);
        if (selecting_unschedules(coordinator) || unroutable) {
            /* The earliest due is behind any cursor that has moved. */
            struct pending_place place = {.priority = priority,
                                          .due = selecting_unschedules(coordinator) ? 0 : 1};
            sources_defer(coordinator, position->id, unroutable, place);
        }
    }
}

/* Selects a page from the most urgent of these lanes that is due. False if none is. */
static bool select_from(struct coordinator *coordinator, struct lane lanes[PRIORITY_COUNT],
                        bool unroutable, int64_t until)
{
    for (uint8_t priority = PRIORITY_COUNT; priority-- > 0;) {
        if (lane_is_due(&lanes[priority], until)) {
            select_page(coordinator, &lanes[priority], priority, unroutable, until);
            return true;
        }
    }
    return false;
}

void selection_refill(struct coordinator *coordinator)
{
    struct router_queue *queue = &coordinator->router_queue;
    int64_t woken = MAX(coordinator->turn, queue->woken_until);
    for (int pages = 0; pages < MOST_PAGES_IN_A_STEP && room(coordinator) > 0; pages++) {
        if (!select_from(coordinator, queue->schedule, false, coordinator->turn) &&
            (room_for_unroutable(coordinator) == 0 ||
             !select_from(coordinator, queue->unroutable, true, woken)))
            return;
    }
}

int64_t selection_next_due(const struct coordinator *coordinator)
{
    const struct router_queue *queue = &coordinator->router_queue;
    return MIN(room(coordinator) > 0 ? next_scheduled(queue) : NEVER,
               room_for_unroutable(coordinator) > 0 ? next_unroutable(queue) : NEVER);
}

void selection_defer_unroutable(struct coordinator *coordinator, const struct source *source)
{
    struct router_queue *queue = &coordinator->router_queue;
    const struct pending_message *message = &source->message;

    /* Waiting as long as it has waited doubles the back-off without keeping a count. */
    int64_t waited = message_age(coordinator, message->id);
    int64_t due = turn_after(coordinator, MIN(MAX(waited, SHORTEST_BACK_OFF), LONGEST_BACK_OFF));
    struct pending_place place = {.priority = message->place.priority,
                                  .unroutable = true,
                                  .due = MAX(due, queue->woken_until + 1)};
    router_queue_forget(coordinator, message->id);
    sources_defer(coordinator, message->id, message->place.unroutable, place);
    lane_expect(&queue->unroutable[place.priority], place.due);
    queue->last_unroutable = MAX(queue->last_unroutable, place.due);
}

void selection_wake_unroutable(struct coordinator *coordinator)
{
    coordinator->router_queue.woken_until = coordinator->router_queue.last_unroutable;
}

void selection_hand_over(struct coordinator *coordinator, const struct source *source)
{
    const struct pending_message *message = &source->message;
    router_queue_forget(coordinator, message->id);
    if (message->place.due != 0 && survives_with_pending(coordinator, STAGE_ROUTED_WORK)) {
        sources_defer(coordinator, message->id, message->place.unroutable,
                      (struct pending_place){.priority = message->place.priority});
    }
}

void selection_restore(struct coordinator *coordinator)
{
    struct router_queue *queue = &coordinator->router_queue;
    struct message_id after = {0};
    struct selections page;
    do {
        page = (struct selections){0};
        STORE(&coordinator->storage, router_queue, restore, after, PAGE_SIZE, &coordinator->arena,
              &page);
        struct message_ids ids = {0};
        EACH(selection, page) {
            enqueue(queue, *selection, false);
            after = *ARRAY_ADD(&coordinator->arena, ids) = selection->id;
        }

        /* A commit that seemed to fail may have recorded what a queue in memory still lists. */
        records_load(coordinator, ids);
        EACH(id, ids) {
            if (records_find(coordinator, *id)->works.count > 0)
                router_queue_forget(coordinator, *id);
        }
    } while (page.count == PAGE_SIZE);

    if (coordinator->sources.unroutable.value > 0)
        queue->last_unroutable = turn_after(coordinator, LONGEST_BACK_OFF);
}

void selection_free(struct router_queue *queue)
{
    HASH_RELEASE(queue->by_id, free);
    *queue = (struct router_queue){0};
}
