#include "dispatcher/backlog.h"

#include "base/clock.h"
#include "dispatcher/begun.h"

#include <limits.h>

enum {
    MOST_PARKED = 256, /* of each priority */
    MOST_SUSPECTS = 256,
    FRESH_PER_REFUSED = 9, /* parts */
};

/* Lists */

static void unlist(struct work *work)
{
    if (work->list == NULL)
        return;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's links. */
    DL_DELETE(work->list->first, work);
    work->list->count--;
    work->list = NULL;
}

static void append(struct work_list *list, struct work *work)
{
    unlist(work);
    DL_APPEND(list->first, work);
    list->count++;
    work->list = list;
}

static void append_all(struct work_list *list, struct work_list *from)
{
    while (from->first != NULL)
        append(list, from->first);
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
    unlist(work);
    struct work *before = list->first ? list->first->prev : NULL;
    while (before != NULL && precedes(work, before))
        before = before == list->first ? NULL : before->prev;
    DL_APPEND_ELEM(list->first, before, work);
    list->count++;
    work->list = list;
}

/* Placing */

/* It waits in the store for trouble that is not its own, so that must not use up its validity. */
static void put_off(struct backlog *backlog, struct work *work, int64_t until, int64_t now)
{
    int64_t longest = work_lifetime(work, now) / 2 + 1;
    work_delay(work, MIN(until - now, longest), now);
    append(&backlog->returning, work);
}

static void defer(struct backlog *backlog, struct work *work, int64_t now)
{
    struct deferral deferral = triage_defer(&backlog->triage, &work->standing, now);
    work->reroute |= deferral.reroute;
    put_off(backlog, work, deferral.until, now);
}

static void park(struct backlog *backlog, struct work *work, int64_t until, int64_t now)
{
    struct work_list *parked = &backlog->parked[work->standing.priority];
    if (parked->count >= MOST_PARKED) {
        defer(backlog, work, now);
        return;
    }
    insert(parked, work, arrived_earlier);
    backlog->parked_until = MIN(backlog->parked_until, until);
}

static void add_suspect(struct backlog *backlog, struct work *work, int64_t now)
{
    if (work_uncommitted(work) == 0 && backlog->suspects.count >= MOST_SUSPECTS)
        defer(backlog, work, now);
    else
        insert(&backlog->suspects, work, is_less_tried);
}

/*
 * Under a rate, each hopeless retry takes the place of a message that would have been accepted. One
 * refusal is enough to be thought hopeless where the trouble has proved to be the messages' own.
 */
static bool is_rationed(const struct backlog *backlog, const struct work *work, int64_t now)
{
    if (backlog->rate == 0)
        return false;
    return work->tries.refusals > 1 || work->tries.waits > 0 ||
           (work->standing.known && breaker_is_patient(&backlog->triage.link.breaker, now));
}

/* A second's worth wait here. The others come due at the rate, so that claims get past them. */
static void add_refused(struct backlog *backlog, struct work *work, int64_t now)
{
    if ((double)backlog->refused.count < backlog->rate) {
        append(&backlog->refused, work);
        return;
    }
    double *until = &backlog->refused_until;
    *until = MAX(*until + (double)SECOND / backlog->rate, (double)(now + SECOND));
    put_off(backlog, work, (int64_t)*until, now);
}

/* In the store's order, or old retries could overtake new work for ever. A search goes by age. */
static void add_fresh(struct backlog *backlog, struct work *work)
{
    bool searching = backlog->triage.jam.active || breaker_is_down(&backlog->triage.link.breaker);
    insert(&backlog->fresh[work->standing.priority], work, searching ? is_older : arrived_earlier);
}

/* Puts the work where its state says that it belongs. While it only awaits responses: nowhere. */
static void place(struct backlog *backlog, struct work *work, int64_t now)
{
    unlist(work);
    bool all_sent = work->parts != NULL && work->accepted + work->in_flight == work->part_count;
    if (!all_sent && work_lifetime(work, now) <= 0)
        work_fail(work, RPC_ENDING_EXPIRED, "its validity ended before it could be sent");

    bool ends = all_sent || work_has_failed(work);
    bool waits = work->due_at > now;
    bool leaves = work->lost || work->reroute || (waits && !work->waits_here);
    if (work->in_flight > 0 && (ends || waits || leaves || work->tries.suspect))
        return;

    if (ends)
        append(&backlog->ended, work);
    else if (leaves)
        append(&backlog->returning, work);
    else if (waits)
        park(backlog, work, work->due_at, now);
    else if (work->tries.suspect)
        add_suspect(backlog, work, now);
    else if (work_uncommitted(work) > 0)
        append(&backlog->begun, work);
    else if (is_rationed(backlog, work, now))
        add_refused(backlog, work, now);
    else
        add_fresh(backlog, work);
}

/* Returns false, and moves the work, if it cannot go now in the way that its list would send it. */
static bool clear_to_send(struct backlog *backlog, struct work *work, int64_t now)
{
    struct hold hold = triage_hold(&backlog->triage, &work->standing, now);
    bool as_suspect = work->list == &backlog->suspects;
    if (work_lifetime(work, now) <= 0)
        place(backlog, work, now);
    else if (hold.until <= now && (as_suspect || !(hold.alone || work->tries.suspect)))
        return true;
    else if (work->in_flight > 0)
        unlist(work); /* it is placed again when a part lands */
    else if (hold.until <= now)
        add_suspect(backlog, work, now);
    else if (hold.lasting)
        defer(backlog, work, now);
    else if (work_uncommitted(work) > 0)
        append(&backlog->returning, work); /* it comes back with its parts committed */
    else
        park(backlog, work, hold.until, now);
    return false;
}

void backlog_free(struct backlog *backlog)
{
    HASH_RELEASE(backlog->held, work_free);
    triage_free(&backlog->triage);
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
    const struct work *earlier = find(backlog, (struct work_key){claimed->id, claimed->generation});
    if (earlier != NULL && earlier->list != &backlog->released)
        return;
    struct work *work = work_create(claimed, now);
    if (backlog->filters != NULL)
        work = work_filter(work, *backlog->filters, backlog->provider);
    /* The claim overtook the answer to the release. */
    if (earlier != NULL)
        backlog_forget(backlog, earlier->key);
    work->arrival = ++backlog->arrivals;
    HASH_ADD_ID(backlog->held, key, work);
    place(backlog, work, now);
}

size_t backlog_fresh_count(const struct backlog *backlog)
{
    size_t count = 0;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        count += backlog->fresh[priority].count;
    return count;
}

static bool any_has_begun(const struct work_list *list)
{
    const struct work *work = list->first;
    while (work != NULL && work_uncommitted(work) == 0)
        work = work->next;
    return work != NULL;
}

bool backlog_has_begun(const struct backlog *backlog)
{
    bool begun =
        backlog->in_flight > 0 || backlog->begun.count > 0 || any_has_begun(&backlog->suspects);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        begun |= any_has_begun(&backlog->parked[priority]);
    return begun;
}

/* Choosing */

/* Gives the first parked work that can go its place back. Otherwise notes when to look again. */
static bool unpark_one(struct backlog *backlog, bool may_begin, int64_t now)
{
    int64_t again_at = NEVER;
    for (size_t priority = PRIORITY_COUNT; priority-- > 0;) {
        struct work *work, *following;
        DL_FOREACH_SAFE(backlog->parked[priority].first, work, following) {
            struct hold hold = triage_hold(&backlog->triage, &work->standing, now);
            bool has_begun = work_uncommitted(work) > 0;
            int64_t until = has_begun ? work->due_at : MAX(work->due_at, hold.until);
            if (until <= now && (may_begin || has_begun)) {
                place(backlog, work, now);
                return true;
            }
            if (hold.lasting)
                defer(backlog, work, now);
            else if (until > now)
                again_at = MIN(again_at, until);
        }
    }
    backlog->parked_until = again_at;
    return false;
}

static struct work *most_urgent(const struct backlog *backlog)
{
    struct work *work = NULL;
    for (size_t priority = PRIORITY_COUNT; work == NULL && priority-- > 0;)
        work = backlog->fresh[priority].first;
    return work;
}

/* Of equals it is the last in the queue, which has the least to do with those at the head. */
static struct work *least_suspicious(const struct backlog *backlog)
{
    struct work *best = NULL;
    unsigned least = UINT_MAX;
    for (size_t priority = PRIORITY_COUNT; priority-- > 0;) {
        struct work *work;
        DL_FOREACH(backlog->fresh[priority].first, work) {
            unsigned suspicion = triage_suspicion(&backlog->triage, &work->standing);
            if (suspicion <= least) {
                least = suspicion;
                best = work;
            }
        }
    }
    return best;
}

static struct work *candidate(const struct backlog *backlog, bool may_begin)
{
    struct work *work = NULL;
    if (may_begin && backlog->triage.link.breaker.state == BREAKER_SECOND_PROBE)
        work = least_suspicious(backlog);
    if (work == NULL)
        work = backlog->begun.first;
    if (work != NULL || !may_begin)
        return work;
    work = most_urgent(backlog);
    return backlog->refused.first != NULL && (work == NULL || backlog->owed == 0)
               ? backlog->refused.first
               : work;
}

struct work *backlog_next(struct backlog *backlog, bool may_begin, int64_t now)
{
    for (;;) {
        bool unparked = backlog->parked_until <= now && unpark_one(backlog, may_begin, now);
        struct work *work = candidate(backlog, may_begin);
        if (work == NULL ? !unparked : clear_to_send(backlog, work, now))
            return work;
    }
}

struct work *backlog_next_suspect(struct backlog *backlog, bool may_begin, int64_t now)
{
    struct work *work, *following;
    DL_FOREACH_SAFE(backlog->suspects.first, work, following)
        if ((may_begin || work_uncommitted(work) > 0) && clear_to_send(backlog, work, now))
            return work;
    return NULL;
}

/*
 * Among equals it is the newest, which has the least to do with what has stalled. Only a sender
 * that is being answered keeps its order.
 */
struct work *backlog_likeliest(struct backlog *backlog, enum prospect *prospect, int64_t now)
{
    while (backlog->parked_until <= now && unpark_one(backlog, true, now))
        continue;
    struct work *best = NULL;
    *prospect = PROSPECT_NONE;
    for (size_t priority = PRIORITY_COUNT; priority-- > 0;) {
        struct work *work, *following;
        DL_FOREACH_SAFE(backlog->fresh[priority].first, work, following) {
            enum prospect its = triage_prospect(&backlog->triage, &work->standing, now);
            if (work_lifetime(work, now) <= 0) {
                place(backlog, work, now);
            } else if (its < *prospect ||
                       (its == *prospect && best != NULL && best->list == work->list)) {
                *prospect = its;
                best = work;
            }
            if (*prospect == PROSPECT_CLEAR && backlog->triage.jam.credit > 0)
                return best;
        }
    }
    return best;
}

/* Sending */

static bool make_content(struct backlog *backlog, struct work *work)
{
    struct error error;
    backlog->last_split = NULL;
    arena_reset(&backlog->arena);
    if (!sms_split(&work->envelope, &work->split, &backlog->arena, &backlog->content, &error)) {
        work_fail(work, RPC_ENDING_FAILED, error.text);
        return false;
    }
    backlog->last_split = work;
    return true;
}

static bool split_afresh(struct backlog *backlog, struct work *work)
{
    work->split = backlog->split;
    if (!make_content(backlog, work))
        return false;
    work_set_parts(work, backlog->content.count);
    if (work->part_count > 1) {
        work->digest = begun_digest(&backlog->content);
        backlog->split.reference++;
    }
    return true;
}

/* Splitting is repeatable, so only the latest message's parts are kept. */
static bool split(struct backlog *backlog, struct work *work)
{
    if (backlog->last_split == work)
        return true;
    if (work->parts == NULL)
        return split_afresh(backlog, work);
    if (!make_content(backlog, work))
        return false;
    /* A phone could not join parts that another version of the program cut differently. */
    bool resumes = work->committed > 0 && work_uncommitted(work) == 0;
    bool matches = !resumes || (backlog->content.count == work->part_count &&
                                begun_digest(&backlog->content) == work->digest);
    return matches || split_afresh(backlog, work);
}

struct part *backlog_send(struct backlog *backlog, struct work *work, int64_t now,
                          const struct sms_part **content)
{
    if (!split(backlog, work)) {
        place(backlog, work, now);
        return NULL;
    }
    struct part *part = work->parts;
    while (part->state != PART_WAITING)
        part++;
    *content = &backlog->content.items[part - work->parts];

    part->state = PART_IN_FLIGHT;
    part->flight = triage_sent(&backlog->triage, &work->standing, now);
    if (work->list == &backlog->refused)
        backlog->owed = most_urgent(backlog) != NULL
                            ? FRESH_PER_REFUSED * (work->part_count - work->accepted)
                            : 0;
    else
        backlog->owed -= backlog->owed > 0;
    work->in_flight++;
    backlog->in_flight++;
    backlog->uncommitted++;
    if (work->accepted + work->in_flight == work->part_count || work->list == &backlog->suspects)
        unlist(work);
    else if (work->list != &backlog->begun)
        append(&backlog->begun, work);
    return part;
}

void backlog_land(struct backlog *backlog, struct part *part, bool accepted, int64_t now)
{
    struct work *work = part->work;
    part->state = accepted ? PART_ACCEPTED : PART_WAITING;
    work->in_flight--;
    work->accepted += accepted;
    backlog->in_flight--;
    backlog->stalled -= part->flight.stalled;
    backlog->uncommitted -= !accepted;
    place(backlog, work, now);
}

void backlog_note_stalls(struct backlog *backlog, int64_t now)
{
    int64_t sent_by = now - triage_stall_time(&backlog->triage);
    for (struct work *work = backlog->held; work != NULL; work = work->hh.next) {
        bool told = false; /* a message counts once, however many parts it has */
        for (size_t i = 0; i < work->part_count && work->in_flight > 0; i++) {
            struct flight *flight = &work->parts[i].flight;
            if (work->parts[i].state != PART_IN_FLIGHT || flight->sent_at > sent_by)
                continue;
            if (!flight->stalled && !told)
                triage_stalled(&backlog->triage, &work->standing, *flight, now);
            backlog->stalled += !flight->stalled;
            flight->stalled = told = true;
        }
    }
}

/* Giving back */

void backlog_thin_out(struct backlog *backlog, size_t most, enum prospect best, int64_t now)
{
    size_t count = backlog_fresh_count(backlog);
    for (int level = PROSPECT_NONE; level >= (int)best && count > most; level--) {
        for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
            struct work *work, *following;
            DL_FOREACH_SAFE(backlog->fresh[priority].first, work, following) {
                if (count > most &&
                    (int)triage_prospect(&backlog->triage, &work->standing, now) == level) {
                    defer(backlog, work, now);
                    count--;
                }
            }
        }
    }
}

void backlog_return_surplus(struct backlog *backlog, size_t most)
{
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        while (backlog->fresh[priority].first != NULL && backlog_fresh_count(backlog) > most)
            append(&backlog->returning, backlog->fresh[priority].first->prev);
}

static void keep_only_probes(struct backlog *backlog, int64_t now)
{
    const struct work *first = most_urgent(backlog), *second = least_suspicious(backlog);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        struct work *work, *following;
        DL_FOREACH_SAFE(backlog->fresh[priority].first, work, following)
            if (work != first && work != second)
                defer(backlog, work, now);
    }
}

void backlog_advance(struct backlog *backlog, int64_t now)
{
    triage_advance(&backlog->triage, now);
    backlog->parked_until = now;
    if (breaker_is_down(&backlog->triage.link.breaker))
        keep_only_probes(backlog, now);
}

static void return_if(struct backlog *backlog, struct work_list *list, bool has_begun)
{
    struct work *work, *following;
    DL_FOREACH_SAFE(list->first, work, following)
        if (work->in_flight == 0 && (work_uncommitted(work) > 0) == has_begun)
            append(&backlog->returning, work);
}

static void return_waiting(struct backlog *backlog, bool has_begun)
{
    return_if(backlog, &backlog->suspects, has_begun);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        return_if(backlog, &backlog->parked[priority], has_begun);
}

void backlog_return_fresh(struct backlog *backlog)
{
    return_waiting(backlog, false);
    append_all(&backlog->returning, &backlog->refused);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        append_all(&backlog->returning, &backlog->fresh[priority]);
}

void backlog_return_begun(struct backlog *backlog)
{
    return_waiting(backlog, true);
    return_if(backlog, &backlog->begun, true);
}

struct work *backlog_release(struct backlog *backlog)
{
    struct work *work = backlog->returning.first;
    if (work != NULL)
        append(&backlog->released, work);
    return work;
}

void backlog_released(struct backlog *backlog)
{
    while (backlog->released.first != NULL)
        backlog_forget(backlog, backlog->released.first->key);
}

void backlog_drop_claims(struct backlog *backlog)
{
    backlog_return_fresh(backlog);
    append_all(&backlog->returning, &backlog->released);
    struct work *work, *following;
    DL_FOREACH_SAFE(backlog->returning.first, work, following)
        if (work_uncommitted(work) == 0 && !work->lost)
            backlog_forget(backlog, work->key);
}

void backlog_abandon(struct backlog *backlog)
{
    backlog_return_fresh(backlog);
    backlog_return_begun(backlog);
    append_all(&backlog->released, &backlog->returning);
    backlog_released(backlog);
}

struct work *backlog_take_ended(struct backlog *backlog)
{
    struct work *work = backlog->ended.first;
    if (work != NULL)
        unlist(work);
    return work;
}

void backlog_forget(struct backlog *backlog, struct work_key key)
{
    struct work *work = find(backlog, key);
    ENSURE(work != NULL && work->in_flight == 0);
    unlist(work);
    HASH_DELETE(hh, backlog->held, work);
    backlog->uncommitted -= work_uncommitted(work);
    if (backlog->last_split == work)
        backlog->last_split = NULL;
    work_free(work);
}
