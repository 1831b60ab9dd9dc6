#include "routed_work/records.h"

#include "routed_work/claims.h"
#include "routed_work/queues.h"

static struct record *find(const struct routed_work *routed_work, struct message_id id)
{
    struct record *record;
    HASH_FIND_ID(routed_work->records, id, record);
    return record;
}

static struct record *add(struct routed_work *routed_work, struct message_id id)
{
    struct record *record = ARENA_NEW(&routed_work->step->arena, struct record, 1);
    record->id = id;
    HASH_ADD_ID(routed_work->records, id, record);
    return record;
}

static bool work_is_sound(const struct work *work)
{
    return work->lane.priority < PRIORITY_COUNT && work->lane.state <= WORK_TERMINAL;
}

void records_load(struct routed_work *routed_work, struct message_ids ids)
{
    struct message_ids missing = {0};
    EACH(id, ids) {
        if (find(routed_work, *id) == NULL) {
            add(routed_work, *id);
            *ARRAY_ADD(&routed_work->step->arena, missing) = *id;
        }
    }
    if (missing.count == 0)
        return;

    struct works found = {0};
    STORE(routed_work, read, missing, &routed_work->step->arena, &found);
    EACH(work, found) {
        /* A row that no lane lists would wait until its message expires; this lets it go then. */
        if (!work_is_sound(work))
            work->lane =
                (struct work_lane){work->lane.destination, work->lane.pool, WORK_WAITING, 0};
        struct record *record = records_find(routed_work, work->id);
        *ARRAY_ADD(&routed_work->step->arena, record->works) = *work;
    }
}

void records_assume(struct routed_work *routed_work, const struct work *only)
{
    if (find(routed_work, only->id) == NULL) {
        struct record *record = add(routed_work, only->id);
        *ARRAY_ADD(&routed_work->step->arena, record->works) = *only;
    }
}

bool records_are_loaded(const struct routed_work *routed_work, struct message_id id)
{
    return find(routed_work, id) != NULL;
}

struct record *records_find(const struct routed_work *routed_work, struct message_id id)
{
    struct record *record = find(routed_work, id);
    ENSURE(record != NULL);
    return record;
}

void records_end_step(struct routed_work *routed_work)
{
    HASH_CLEAR(hh, routed_work->records);
}

void records_add(struct routed_work *routed_work, struct works works)
{
    EACH(work, works) {
        STORE(routed_work, record, work);
        queues_enter(routed_work, work);
    }
    tally_add(routed_work->step, &routed_work->routed, 1);
    struct record *record = find(routed_work, works.items[0].id);
    if (record != NULL)
        record->works = works;
}

void record_remove(struct routed_work *routed_work, struct record *record)
{
    if (record->works.count > 0)
        tally_add(routed_work->step, &routed_work->routed, -1);
    EACH(work, record->works) {
        STORE(routed_work, complete, work->id, work->slot);
        queues_leave(routed_work, work);
        claims_drop(&routed_work->claims, claims_find_work(routed_work, work));
    }
    record->works = (struct works){0};
}

struct work *record_find_work(const struct record *record, struct bytes destination,
                              uint32_t generation)
{
    EACH(work, record->works) {
        if (work->generation == generation && bytes_equal(work->lane.destination, destination))
            return work;
    }
    return NULL;
}

size_t record_count_unfinished(const struct record *record)
{
    size_t count = 0;
    EACH(work, record->works)
        count += work->lane.state != WORK_TERMINAL;
    return count;
}

bool work_may_be_lost(const struct routed_work *routed_work, struct message_id id)
{
    return routed_work->step->settings->profile.routed_work == BACKEND_MEMORY &&
           predates_epoch(routed_work->step, id);
}

void work_transfer(struct routed_work *routed_work, struct work *work, const struct work *changed)
{
    claims_drop(&routed_work->claims, claims_find_work(routed_work, work));
    queues_leave(routed_work, work);
    *work = *changed;
    STORE(routed_work, transfer, work);
    queues_enter(routed_work, work);
}

void work_amend(struct routed_work *routed_work, const struct work *work)
{
    STORE(routed_work, transfer, work);
    const struct claim *claim = claims_find_work(routed_work, work);
    if (claim != NULL)
        claims_grant(routed_work, claim->key, work, claim->holder);
}

void work_move(struct routed_work *routed_work, struct work *work, struct bytes provider,
               struct bytes pool)
{

    struct work moved = *work;
    EACH(sibling, records_find(routed_work, work->id)->works)
        moved.generation = MAX(moved.generation, sibling->generation + 1);
    moved.lane = (struct work_lane){provider, pool, WORK_WAITING, work->lane.priority};
    moved.due = routed_work->step->now_us;
    /* The count starts again, but a trace of any attempt must stay for Cancel to see. */
    moved.attempts = work->attempts > 0 && work->returns == 0;
    work_transfer(routed_work, work, &moved);
}

struct rpc_destination work_describe(const struct work *work, struct arena *arena)
{
    return (struct rpc_destination){
        .name = arena_copy(arena, work->lane.destination),
        .pool = arena_copy(arena, work->lane.pool),
        .reports = work->reports,
    };
}

bool record_is_stored(struct routed_work *routed_work, struct message_id id)
{
    struct works found = {0};
    STORE(routed_work, read, (struct message_ids){&id, 1}, &routed_work->step->arena, &found);
    return found.count > 0;
}
