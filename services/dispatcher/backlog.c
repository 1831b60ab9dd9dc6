#include "dispatcher/backlog.h"

#include "base/clock.h"

static struct work **lane_of(struct backlog *backlog, const struct work *work)
{
    return &backlog->fresh[MIN(work->envelope.priority, PRIORITY_COUNT - 1)];
}

static void dequeue(struct backlog *backlog, struct work *work)
{
    if (work->queue == NULL)
        return;
    if (work->queue == lane_of(backlog, work))
        backlog->fresh_count--;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's links. */
    DL_DELETE(*work->queue, work);
    work->queue = NULL;
}

static void move_to(struct backlog *backlog, struct work *work, struct work **queue)
{
    dequeue(backlog, work);
    DL_APPEND(*queue, work);
    work->queue = queue;
}

/* Searches from the back, where nearly everything belongs. */
static void insert(struct work **queue, struct work *work,
                   bool (*precedes)(const struct work *, const struct work *))
{
    struct work *before = *queue ? (*queue)->prev : NULL;
    while (before != NULL && precedes(work, before))
        before = before == *queue ? NULL : before->prev;
    DL_APPEND_ELEM(*queue, before, work);
    work->queue = queue;
}

static bool is_older(const struct work *a, const struct work *b)
{
    return message_id_compare(a->key.id, b->key.id) < 0;
}

static bool is_due_sooner(const struct work *a, const struct work *b)
{
    return a->due_at < b->due_at;
}

/* Puts the work where its state says that it belongs. While it only awaits responses: nowhere. */
static void place(struct backlog *backlog, struct work *work, int64_t now)
{
    dequeue(backlog, work);
    bool all_sent = work->parts != NULL && work->accepted + work->in_flight == work->part_count;
    if (!all_sent && work->expires_at <= now)
        work_fail(work, RPC_ENDING_EXPIRED, "its validity ended before it could be sent");

    if (all_sent || work_has_failed(work)) {
        if (work->in_flight > 0)
            return;
        if (work->accepted > 0)
            backlog->unfinished--;
        move_to(backlog, work, &backlog->ended);
    } else if (!work_has_begun(work)) {
        if (work->reroute || work->due_at > now) {
            move_to(backlog, work, &backlog->returning);
        } else {
            insert(lane_of(backlog, work), work, is_older);
            backlog->fresh_count++;
        }
    } else if (work->reroute && work->accepted == 0) {
        return; /* it moves whole, if the parts in flight are refused too */
    } else if (work->due_at > now) {
        insert(&backlog->delayed, work, is_due_sooner);
    } else {
        move_to(backlog, work, &backlog->begun);
    }
}

void backlog_free(struct backlog *backlog)
{
    HASH_RELEASE(backlog->held, work_free);
    arena_free(&backlog->arena);
}

static struct work *find(const struct backlog *backlog, struct work_key key)
{
    struct work *work = NULL;
    HASH_FIND_ID(backlog->held, key, work);
    return work;
}

void backlog_add(struct backlog *backlog, const struct rpc_work *claimed, int64_t now)
{
    if (find(backlog, (struct work_key){claimed->id, claimed->generation}) != NULL)
        return;
    struct work *work = work_create(claimed, now);
    if (backlog->filters != NULL)
        work = work_filter(work, *backlog->filters, backlog->provider);
    HASH_ADD_ID(backlog->held, key, work);
    place(backlog, work, now);
}

static struct work *first_ready(const struct backlog *backlog, bool may_begin)
{
    struct work *work = backlog->begun;
    for (int priority = PRIORITY_COUNT - 1; may_begin && work == NULL && priority >= 0; priority--)
        work = backlog->fresh[priority];
    return work;
}

bool backlog_has_ready(const struct backlog *backlog, bool may_begin)
{
    return first_ready(backlog, may_begin) != NULL;
}

/* Splitting is repeatable, so only the latest message's parts are kept. */
static bool split(struct backlog *backlog, struct work *work)
{
    if (backlog->last_split == work)
        return true;
    if (work->parts == NULL)
        work->split = backlog->split;

    struct error error;
    backlog->last_split = NULL;
    arena_reset(&backlog->arena);
    if (!sms_split(&work->envelope, &work->split, &backlog->arena, &backlog->content, &error)) {
        work_fail(work, RPC_ENDING_FAILED, error.text);
        return false;
    }
    backlog->last_split = work;
    if (work->parts == NULL) {
        work_set_parts(work, backlog->content.count);
        if (work->part_count > 1)
            backlog->split.reference++;
    }
    return true;
}

struct part *backlog_next(struct backlog *backlog, bool may_begin, int64_t now,
                          const struct sms_part **content)
{
    struct work *work;
    while ((work = first_ready(backlog, may_begin)) != NULL) {
        if (work->expires_at > now && split(backlog, work))
            break;
        place(backlog, work, now);
    }
    if (work == NULL)
        return NULL;

    struct part *part = work->parts;
    while (part->state != PART_WAITING)
        part++;
    *content = &backlog->content.items[part - work->parts];

    if (!work_has_begun(work))
        backlog->unfinished++;
    part->state = PART_IN_FLIGHT;
    work->in_flight++;
    backlog->in_flight++;
    backlog->uncommitted++;
    if (work->accepted + work->in_flight == work->part_count)
        dequeue(backlog, work);
    else if (work->queue != &backlog->begun)
        move_to(backlog, work, &backlog->begun);
    return part;
}

static void land(struct backlog *backlog, struct part *part, enum part_state state, int64_t now)
{
    struct work *work = part->work;
    part->state = state;
    work->in_flight--;
    backlog->in_flight--;
    if (state == PART_ACCEPTED)
        work->accepted++;
    else
        backlog->uncommitted--;
    if (!work_has_begun(work))
        backlog->unfinished--;
    place(backlog, work, now);
}

void backlog_accepted(struct backlog *backlog, struct part *part, struct bytes provider_id,
                      int64_t now)
{
    part->provider_id_size = (uint8_t)MIN(provider_id.size, sizeof(part->provider_id));
    if (part->provider_id_size > 0)
        memcpy(part->provider_id, provider_id.data, part->provider_id_size);
    part->work->refusals = 0;
    land(backlog, part, PART_ACCEPTED, now);
}

void backlog_refused(struct backlog *backlog, struct part *part, uint32_t status,
                     struct ruling ruling, int64_t now)
{
    struct work *work = part->work;
    if (ruling.remedy == REMEDY_FAIL && !work_has_failed(work)) {
        work->status = status;
        work_fail(work, RPC_ENDING_REJECTED, smpp_status_meaning(status));
    }
    if (ruling.remedy == REMEDY_REROUTE)
        work->reroute = true;
    if (ruling.delay > 0 && work->due_at <= now) {
        work->refusals = work_refusals_with_this(work, now);
        work->due_at = MIN(now + ruling.delay, work->expires_at);
    }
    land(backlog, part, PART_WAITING, now);
}

void backlog_unanswered(struct backlog *backlog, struct part *part, uint32_t most_resends,
                        int64_t now)
{
    struct work *work = part->work;
    part->unanswered++;
    work->unanswered = MAX(work->unanswered, part->unanswered);
    if (part->unanswered > most_resends)
        work_fail(work, RPC_ENDING_FAILED, "the provider never answered, and may have sent it");
    land(backlog, part, PART_WAITING, now);
}

int64_t backlog_advance(struct backlog *backlog, int64_t now)
{
    while (backlog->delayed != NULL && backlog->delayed->due_at <= now)
        place(backlog, backlog->delayed, now);

    int64_t again_at = backlog->delayed ? backlog->delayed->due_at : NEVER;
    struct work *work;
    struct work *following;
    DL_FOREACH_SAFE(backlog->begun, work, following) {
        if (work->expires_at <= now)
            place(backlog, work, now);
        else
            again_at = MIN(again_at, work->expires_at);
    }
    return again_at;
}

void backlog_return_fresh(struct backlog *backlog)
{
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        while (backlog->fresh[priority] != NULL)
            move_to(backlog, backlog->fresh[priority], &backlog->returning);
}

void backlog_abandon_begun(struct backlog *backlog)
{
    for (struct work *work; (work = backlog->begun ? backlog->begun : backlog->delayed) != NULL;) {
        backlog->unfinished--;
        backlog_forget(backlog, work->key);
    }
}

struct work *backlog_take_ended(struct backlog *backlog)
{
    struct work *work = backlog->ended;
    if (work != NULL)
        dequeue(backlog, work);
    return work;
}

void backlog_forget(struct backlog *backlog, struct work_key key)
{
    struct work *work = find(backlog, key);
    ENSURE(work != NULL && work->in_flight == 0);
    dequeue(backlog, work);
    HASH_DELETE(hh, backlog->held, work);
    backlog->uncommitted -= work->accepted;
    if (backlog->last_split == work)
        backlog->last_split = NULL;
    work_free(work);
}
