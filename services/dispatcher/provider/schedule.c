#include "provider/schedule.h"

#include "base/clock.h"
#include "provider/placement.h"
#include "provider/stored_work.h"

#include <limits.h>

enum {
    FRESH_PER_REFUSED = 9, /* parts */
};

void schedule_free(struct schedule *schedule)
{
    HASH_RELEASE(schedule->held, work_free);
    triage_free(&schedule->triage);
    arena_free(&schedule->arena);
}

static struct work *find(const struct schedule *schedule, struct work_key key)
{
    struct work *work = NULL;
    HASH_FIND_ID(schedule->held, key, work);
    return work;
}

void schedule_add(struct schedule *schedule, const struct rpc_work *claimed, int64_t now)
{
    const struct work *earlier =
        find(schedule, (struct work_key){claimed->id, claimed->generation});
    if (earlier != NULL && earlier->list != &schedule->released)
        return;
    struct work *work = stored_work_take(claimed, now);
    if (schedule->filters != NULL)
        work = work_filter(work, *schedule->filters, schedule->provider);
    /* The claim overtook the answer to the release. */
    if (earlier != NULL)
        schedule_forget(schedule, earlier->key);
    work->arrival = ++schedule->arrivals;
    HASH_ADD_ID(schedule->held, key, work);
    placement_decide(schedule, work, now);
}

size_t schedule_fresh_count(const struct schedule *schedule)
{
    size_t count = 0;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        count += schedule->fresh[priority].count;
    return count;
}

static bool any_has_begun(const struct work_list *list)
{
    const struct work *work = list->first;
    while (work != NULL && work_uncommitted(work) == 0)
        work = work->next;
    return work != NULL;
}

bool schedule_has_begun(const struct schedule *schedule)
{
    bool begun =
        schedule->in_flight > 0 || schedule->begun.count > 0 || any_has_begun(&schedule->suspects);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        begun |= any_has_begun(&schedule->parked[priority]);
    return begun;
}

/* Choosing */

static struct work *most_urgent(const struct schedule *schedule)
{
    struct work *work = NULL;
    for (size_t priority = PRIORITY_COUNT; work == NULL && priority-- > 0;)
        work = schedule->fresh[priority].first;
    return work;
}

/* Of equals it is the last in the queue, which has the least to do with those at the head. */
static struct work *least_suspicious(const struct schedule *schedule)
{
    struct work *best = NULL;
    unsigned least = UINT_MAX;
    for (size_t priority = PRIORITY_COUNT; priority-- > 0;) {
        struct work *work;
        DL_FOREACH(schedule->fresh[priority].first, work) {
            unsigned suspicion = triage_suspicion(&schedule->triage, &work->standing);
            if (suspicion <= least) {
                least = suspicion;
                best = work;
            }
        }
    }
    return best;
}

static struct work *candidate(const struct schedule *schedule, bool may_begin)
{
    struct work *work = NULL;
    if (may_begin && schedule->triage.provider.breaker.state == BREAKER_SECOND_PROBE)
        work = least_suspicious(schedule);
    if (work == NULL)
        work = schedule->begun.first;
    if (work != NULL || !may_begin)
        return work;
    work = most_urgent(schedule);
    return schedule->refused.first != NULL && (work == NULL || schedule->owed == 0)
               ? schedule->refused.first
               : work;
}

struct work *schedule_next(struct schedule *schedule, bool may_begin, int64_t now)
{
    for (;;) {
        bool unparked =
            schedule->parked_until <= now && placement_unpark_one(schedule, may_begin, now);
        struct work *work = candidate(schedule, may_begin);
        if (work == NULL ? !unparked : placement_clear_to_send(schedule, work, now))
            return work;
    }
}

struct work *schedule_next_suspect(struct schedule *schedule, bool may_begin, int64_t now)
{
    struct work *work, *following;
    DL_FOREACH_SAFE(schedule->suspects.first, work, following)
        if ((may_begin || work_uncommitted(work) > 0) &&
            placement_clear_to_send(schedule, work, now))
            return work;
    return NULL;
}

/*
 * Among equals it is the newest, which has the least to do with what has stalled. Only a sender
 * that is being answered keeps its order.
 */
struct work *schedule_likeliest(struct schedule *schedule, enum prospect *prospect, int64_t now)
{
    while (schedule->parked_until <= now && placement_unpark_one(schedule, true, now))
        continue;
    struct work *best = NULL;
    *prospect = PROSPECT_NONE;
    for (size_t priority = PRIORITY_COUNT; priority-- > 0;) {
        struct work *work, *following;
        DL_FOREACH_SAFE(schedule->fresh[priority].first, work, following) {
            enum prospect its = triage_prospect(&schedule->triage, &work->standing, now);
            if (work_lifetime(work, now) <= 0) {
                placement_decide(schedule, work, now);
            } else if (its < *prospect ||
                       (its == *prospect && best != NULL && best->list == work->list)) {
                *prospect = its;
                best = work;
            }
            if (*prospect == PROSPECT_CLEAR && schedule->triage.jam.credit > 0)
                return best;
        }
    }
    return best;
}

/* Sending */

static bool make_content(struct schedule *schedule, struct work *work)
{
    struct error error;
    schedule->last_split = NULL;
    arena_reset(&schedule->arena);
    if (!sms_split(&work->envelope, &work->split, &schedule->arena, &schedule->content, &error)) {
        work_fail(work, RPC_ENDING_FAILED, error.text);
        return false;
    }
    schedule->last_split = work;
    return true;
}

static bool split_afresh(struct schedule *schedule, struct work *work)
{
    work->split = schedule->split;
    if (!make_content(schedule, work))
        return false;
    work_set_parts(work, schedule->content.count);
    if (work->part_count > 1) {
        work->digest = stored_work_digest(&schedule->content);
        schedule->split.reference++;
    }
    return true;
}

/* Splitting is repeatable, so only the latest message's parts are kept. */
static bool split(struct schedule *schedule, struct work *work)
{
    if (schedule->whole && work->parts == NULL)
        work_set_parts(work, 1);
    if (schedule->whole || schedule->last_split == work)
        return true;
    if (work->parts == NULL)
        return split_afresh(schedule, work);
    if (!make_content(schedule, work))
        return false;
    /* A phone could not join parts that another version of the program cut differently. */
    bool resumes = work->committed > 0 && work_uncommitted(work) == 0;
    bool matches = !resumes || (schedule->content.count == work->part_count &&
                                stored_work_digest(&schedule->content) == work->digest);
    return matches || split_afresh(schedule, work);
}

struct part *schedule_send(struct schedule *schedule, struct work *work, int64_t now,
                           const struct sms_part **content)
{
    if (!split(schedule, work)) {
        placement_decide(schedule, work, now);
        return NULL;
    }
    struct part *part = work->parts;
    while (part->state != PART_WAITING)
        part++;
    *content = schedule->whole ? NULL : &schedule->content.items[part - work->parts];

    part->state = PART_IN_FLIGHT;
    part->flight = triage_sent(&schedule->triage, &work->standing, now);
    if (work->list == &schedule->refused)
        schedule->owed = most_urgent(schedule) != NULL
                             ? FRESH_PER_REFUSED * (work->part_count - work->accepted)
                             : 0;
    else
        schedule->owed -= schedule->owed > 0;
    work->in_flight++;
    schedule->in_flight++;
    schedule->uncommitted++;
    if (work->accepted + work->in_flight == work->part_count || work->list == &schedule->suspects)
        work_unlist(work);
    else if (work->list != &schedule->begun)
        work_list_append(&schedule->begun, work);
    return part;
}

void schedule_land(struct schedule *schedule, struct part *part, bool accepted, int64_t now)
{
    struct work *work = part->work;
    part->state = accepted ? PART_ACCEPTED : PART_WAITING;
    work->in_flight--;
    work->accepted += accepted;
    schedule->in_flight--;
    schedule->stalled -= part->flight.stalled;
    schedule->uncommitted -= !accepted;
    placement_decide(schedule, work, now);
}

void schedule_note_stalls(struct schedule *schedule, int64_t now)
{
    int64_t sent_by = now - triage_stall_time(&schedule->triage);
    for (struct work *work = schedule->held; work != NULL; work = work->hh.next) {
        bool told = false; /* a message counts once, however many parts it has */
        for (size_t i = 0; i < work->part_count && work->in_flight > 0; i++) {
            struct flight *flight = &work->parts[i].flight;
            if (work->parts[i].state != PART_IN_FLIGHT || flight->sent_at > sent_by)
                continue;
            if (!flight->stalled && !told)
                triage_stalled(&schedule->triage, &work->standing, *flight, now);
            schedule->stalled += !flight->stalled;
            flight->stalled = told = true;
        }
    }
}

/* Giving back */

void schedule_thin_out(struct schedule *schedule, size_t most, enum prospect best, int64_t now)
{
    size_t count = schedule_fresh_count(schedule);
    for (int level = PROSPECT_NONE; level >= (int)best && count > most; level--) {
        for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
            struct work *work, *following;
            DL_FOREACH_SAFE(schedule->fresh[priority].first, work, following) {
                if (count > most &&
                    (int)triage_prospect(&schedule->triage, &work->standing, now) == level) {
                    placement_defer(schedule, work, now);
                    count--;
                }
            }
        }
    }
}

void schedule_return_surplus(struct schedule *schedule, size_t most)
{
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        while (schedule->fresh[priority].first != NULL && schedule_fresh_count(schedule) > most)
            work_list_append(&schedule->returning, schedule->fresh[priority].first->prev);
}

static void keep_only_probes(struct schedule *schedule, int64_t now)
{
    const struct work *first = most_urgent(schedule), *second = least_suspicious(schedule);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        struct work *work, *following;
        DL_FOREACH_SAFE(schedule->fresh[priority].first, work, following)
            if (work != first && work != second)
                placement_defer(schedule, work, now);
    }
}

void schedule_advance(struct schedule *schedule, int64_t now)
{
    triage_advance(&schedule->triage, now);
    schedule->parked_until = now;
    if (breaker_is_down(&schedule->triage.provider.breaker))
        keep_only_probes(schedule, now);
}

static void append_all(struct work_list *list, struct work_list *from)
{
    while (from->first != NULL)
        work_list_append(list, from->first);
}

static void return_if(struct schedule *schedule, struct work_list *list, bool has_begun)
{
    struct work *work, *following;
    DL_FOREACH_SAFE(list->first, work, following)
        if (work->in_flight == 0 && (work_uncommitted(work) > 0) == has_begun)
            work_list_append(&schedule->returning, work);
}

static void return_waiting(struct schedule *schedule, bool has_begun)
{
    return_if(schedule, &schedule->suspects, has_begun);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        return_if(schedule, &schedule->parked[priority], has_begun);
}

void schedule_return_fresh(struct schedule *schedule)
{
    return_waiting(schedule, false);
    append_all(&schedule->returning, &schedule->refused);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        append_all(&schedule->returning, &schedule->fresh[priority]);
}

void schedule_return_begun(struct schedule *schedule)
{
    return_waiting(schedule, true);
    return_if(schedule, &schedule->begun, true);
}

struct work *schedule_release(struct schedule *schedule)
{
    struct work *work = schedule->returning.first;
    if (work != NULL)
        work_list_append(&schedule->released, work);
    return work;
}

void schedule_released(struct schedule *schedule)
{
    while (schedule->released.first != NULL)
        schedule_forget(schedule, schedule->released.first->key);
}

void schedule_drop_claims(struct schedule *schedule)
{
    schedule_return_fresh(schedule);
    append_all(&schedule->returning, &schedule->released);
    struct work *work, *following;
    DL_FOREACH_SAFE(schedule->returning.first, work, following)
        if (work_uncommitted(work) == 0 && !work->lost)
            schedule_forget(schedule, work->key);
}

void schedule_abandon(struct schedule *schedule)
{
    schedule_return_fresh(schedule);
    schedule_return_begun(schedule);
    append_all(&schedule->released, &schedule->returning);
    schedule_released(schedule);
}

struct work *schedule_take_ended(struct schedule *schedule)
{
    struct work *work = schedule->ended.first;
    if (work != NULL)
        work_unlist(work);
    return work;
}

void schedule_forget(struct schedule *schedule, struct work_key key)
{
    struct work *work = find(schedule, key);
    ENSURE(work != NULL && work->in_flight == 0);
    work_unlist(work);
    HASH_DELETE(hh, schedule->held, work);
    schedule->uncommitted -= work_uncommitted(work);
    if (schedule->last_split == work)
        schedule->last_split = NULL;
    work_free(work);
}
