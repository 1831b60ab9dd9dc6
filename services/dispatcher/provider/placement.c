#include "provider/placement.h"

#include "base/clock.h"

enum {
    MOST_PARKED = 256, /* of each priority */
    MOST_SUSPECTS = 256,
};

/* Lists */

void work_unlist(struct work *work)
{
    if (work->list == NULL)
        return;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's links. */
    DL_DELETE(work->list->first, work);
    work->list->count--;
    work->list = NULL;
}

void work_list_append(struct work_list *list, struct work *work)
{
    work_unlist(work);
    DL_APPEND(list->first, work);
    list->count++;
    work->list = list;
}

static bool is_older(const struct work *a, const struct work *b)
{
    return message_id_compare(a->key.id, b->key.id) < 0;
}

static bool arrived_earlier(const struct work *a, const struct work *b)
{
    return a->arrival < b->arrival;
}

/* Every suspect has its turn before any has another, so that each can be compared with the rest. */
static bool is_less_tried(const struct work *a, const struct work *b)
{
    return work_losses(a) != work_losses(b) ? work_losses(a) < work_losses(b) : is_older(a, b);
}

/* Searches from the back, where nearly everything belongs. */
static void insert(struct work_list *list, struct work *work,
                   bool (*precedes)(const struct work *, const struct work *))
{
    work_unlist(work);
    struct work *before = list->first ? list->first->prev : NULL;
    while (before != NULL && precedes(work, before))
        before = before == list->first ? NULL : before->prev;
    DL_APPEND_ELEM(list->first, before, work);
    list->count++;
    work->list = list;
}

/* Placing */

/* It waits in the store for trouble that is not its own, so that must not use up its validity. */
static void put_off(struct schedule *schedule, struct work *work, int64_t until, int64_t now)
{
    int64_t longest = work_lifetime(work, now) / 2 + 1;
    work_delay(work, MIN(until - now, longest), now);
    work_list_append(&schedule->returning, work);
}

void placement_defer(struct schedule *schedule, struct work *work, int64_t now)
{
    struct deferral deferral = triage_defer(&schedule->triage, &work->standing, now);
    work->reroute |= deferral.reroute;
    put_off(schedule, work, deferral.until, now);
}

static void park(struct schedule *schedule, struct work *work, int64_t until, int64_t now)
{
    struct work_list *parked = &schedule->parked[work->standing.priority];
    if (parked->count >= MOST_PARKED) {
        placement_defer(schedule, work, now);
        return;
    }
    insert(parked, work, arrived_earlier);
    schedule->parked_until = MIN(schedule->parked_until, until);
}

static void add_suspect(struct schedule *schedule, struct work *work, int64_t now)
{
    if (work_uncommitted(work) == 0 && schedule->suspects.count >= MOST_SUSPECTS)
        placement_defer(schedule, work, now);
    else
        insert(&schedule->suspects, work, is_less_tried);
}

/*
 * Under a rate, each hopeless retry takes the place of a message that would have been accepted. One
 * refusal is enough to be thought hopeless where the trouble has proved to be the messages' own.
 */
static bool is_rationed(const struct schedule *schedule, const struct work *work, int64_t now)
{
    if (schedule->rate == 0)
        return false;
    return work->tries.refusals > 1 || work->tries.waits > 0 ||
           (work->standing.known && breaker_is_patient(&schedule->triage.provider.breaker, now));
}

/* A second's worth wait here. The others come due at the rate, so that claims get past them. */
static void add_refused(struct schedule *schedule, struct work *work, int64_t now)
{
    if ((double)schedule->refused.count < schedule->rate) {
        work_list_append(&schedule->refused, work);
        return;
    }
    double *until = &schedule->refused_until;
    *until = MAX(*until + (double)SECOND / schedule->rate, (double)(now + SECOND));
    put_off(schedule, work, (int64_t)*until, now);
}

/* In the store's order, or old retries could overtake new work for ever. A search goes by age. */
static void add_fresh(struct schedule *schedule, struct work *work)
{
    bool searching =
        schedule->triage.jam.active || breaker_is_down(&schedule->triage.provider.breaker);
    insert(&schedule->fresh[work->standing.priority], work, searching ? is_older : arrived_earlier);
}

void placement_decide(struct schedule *schedule, struct work *work, int64_t now)
{
    work_unlist(work);
    bool all_sent = work->parts != NULL && work->accepted + work->in_flight == work->part_count;
    if (!all_sent && work_lifetime(work, now) <= 0)
        work_fail(work, RPC_ENDING_EXPIRED, "its validity ended before it could be sent");

    bool ends = all_sent || work_has_failed(work);
    bool waits = work->due_at > now;
    bool leaves = work->lost || work->reroute || (waits && !work->waits_here);
    if (work->in_flight > 0 && (ends || waits || leaves || work->tries.suspect))
        return;

    if (ends)
        work_list_append(&schedule->ended, work);
    else if (leaves)
        work_list_append(&schedule->returning, work);
    else if (waits)
        park(schedule, work, work->due_at, now);
    else if (work->tries.suspect)
        add_suspect(schedule, work, now);
    else if (work_uncommitted(work) > 0)
        work_list_append(&schedule->begun, work);
    else if (is_rationed(schedule, work, now))
        add_refused(schedule, work, now);
    else
        add_fresh(schedule, work);
}

bool placement_clear_to_send(struct schedule *schedule, struct work *work, int64_t now)
{
    struct hold hold = triage_hold(&schedule->triage, &work->standing, now);
    bool as_suspect = work->list == &schedule->suspects;
    if (work_lifetime(work, now) <= 0)
        placement_decide(schedule, work, now);
    else if (hold.until <= now && (as_suspect || !(hold.alone || work->tries.suspect)))
        return true;
    else if (work->in_flight > 0)
        work_unlist(work); /* it is placed again when a part lands */
    else if (hold.until <= now)
        add_suspect(schedule, work, now);
    else if (hold.lasting)
        placement_defer(schedule, work, now);
    else if (work_uncommitted(work) > 0)
        work_list_append(&schedule->returning, work); /* it comes back with its parts committed */
    else
        park(schedule, work, hold.until, now);
    return false;
}

bool placement_unpark_one(struct schedule *schedule, bool may_begin, int64_t now)
{
    int64_t again_at = NEVER;
    for (size_t priority = PRIORITY_COUNT; priority-- > 0;) {
        struct work *work, *following;
        DL_FOREACH_SAFE(schedule->parked[priority].first, work, following) {
            struct hold hold = triage_hold(&schedule->triage, &work->standing, now);
            bool has_begun = work_uncommitted(work) > 0;
            int64_t until = has_begun ? work->due_at : MAX(work->due_at, hold.until);
            if (until <= now && (may_begin || has_begun)) {
                placement_decide(schedule, work, now);
                return true;
            }
            if (hold.lasting)
                placement_defer(schedule, work, now);
            else if (until > now)
                again_at = MIN(again_at, until);
        }
    }
    schedule->parked_until = again_at;
    return false;
}
