#include "coordinator/begun.h"
#include "coordinator/state.h"

static struct record *find(const struct coordinator *coordinator, struct message_id id)
{
    struct record *record;
    HASH_FIND_ID(coordinator->step.records, id, record);
    return record;
}

static struct record *add(struct coordinator *coordinator, struct message_id id)
{
    struct record *record = ARENA_NEW(&coordinator->arena, struct record, 1);
    record->id = id;
    HASH_ADD_ID(coordinator->step.records, id, record);
    return record;
}

static bool work_is_sound(const struct work *work)
{
    return work->lane.priority < PRIORITY_COUNT && work->lane.state <= WORK_TERMINAL;
}

void records_load(struct coordinator *coordinator, struct message_ids ids)
{
    struct message_ids missing = {0};
    EACH(id, ids) {
        if (find(coordinator, *id) == NULL) {
            add(coordinator, *id);
            *ARRAY_ADD(&coordinator->arena, missing) = *id;
        }
    }
    if (missing.count == 0)
        return;

    struct works found = {0};
    STORE(&coordinator->storage, routed_work, read, missing, &coordinator->arena, &found);
    EACH(work, found) {
        /* A row that no lane lists would wait until its message expires; this lets it go then. */
        if (!work_is_sound(work))
            work->lane =
                (struct work_lane){work->lane.destination, work->lane.pool, WORK_WAITING, 0};
        struct record *record = records_find(coordinator, work->id);
        *ARRAY_ADD(&coordinator->arena, record->works) = *work;
    }
}

void records_assume(struct coordinator *coordinator, const struct work *only)
{
    if (find(coordinator, only->id) == NULL) {
        struct record *record = add(coordinator, only->id);
        *ARRAY_ADD(&coordinator->arena, record->works) = *only;
    }
}

bool records_are_loaded(const struct coordinator *coordinator, struct message_id id)
{
    return find(coordinator, id) != NULL;
}

struct record *records_find(const struct coordinator *coordinator, struct message_id id)
{
    struct record *record = find(coordinator, id);
    ENSURE(record != NULL);
    return record;
}

void records_end_step(struct coordinator *coordinator)
{
    HASH_CLEAR(hh, coordinator->step.records);
}

void records_add(struct coordinator *coordinator, struct works works)
{
    EACH(work, works) {
        STORE(&coordinator->storage, routed_work, record, work);
        queues_enter(coordinator, work);
    }
    tally_add(coordinator, &coordinator->links.routed, 1);
    struct record *record = find(coordinator, works.items[0].id);
    if (record != NULL)
        record->works = works;
}

void record_remove(struct coordinator *coordinator, struct record *record)
{
    if (record->works.count > 0)
        tally_add(coordinator, &coordinator->links.routed, -1);
    EACH(work, record->works) {
        STORE(&coordinator->storage, routed_work, complete, work->id, work->slot);
        queues_leave(coordinator, work);
        claims_drop(&coordinator->claims, claims_find_work(coordinator, work));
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

bool work_may_be_lost(const struct coordinator *coordinator, struct message_id id)
{
    return coordinator->settings->profile.routed_work == BACKEND_MEMORY &&
           predates_epoch(coordinator, id);
}

void work_transfer(struct coordinator *coordinator, struct work *work, const struct work *changed)
{
    claims_drop(&coordinator->claims, claims_find_work(coordinator, work));
    queues_leave(coordinator, work);
    *work = *changed;
    STORE(&coordinator->storage, routed_work, transfer, work);
    queues_enter(coordinator, work);
}

void work_amend(struct coordinator *coordinator, const struct work *work)
{
    STORE(&coordinator->storage, routed_work, transfer, work);
    const struct claim *claim = claims_find_work(coordinator, work);
    if (claim != NULL)
        claims_grant(coordinator, claim->key, work, claim->holder);
}

void work_move(struct coordinator *coordinator, struct work *work, struct bytes provider,
               struct bytes pool)
{
    begun_drop(coordinator, work);
    struct work moved = *work;
    EACH(sibling, records_find(coordinator, work->id)->works)
        moved.generation = MAX(moved.generation, sibling->generation + 1);
    moved.lane = (struct work_lane){provider, pool, WORK_WAITING, work->lane.priority};
    moved.due = coordinator->turn;
    /* The count starts again, but a trace of any attempt must stay for Cancel to see. */
    moved.attempts = work->attempts > 0 && work->returns == 0;
    work_transfer(coordinator, work, &moved);
}

struct rpc_destination work_describe(const struct work *work, struct arena *arena)
{
    return (struct rpc_destination){
        .name = arena_copy(arena, work->lane.destination),
        .pool = arena_copy(arena, work->lane.pool),
        .reports = work->reports,
    };
}
