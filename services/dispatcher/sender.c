#include "dispatcher/sender.h"

#include "base/clock.h"
#include "base/failure_point.h"
#include "base/log.h"
#include "dispatcher/policy.h"

#define INSPECTION_INTERVAL INT64_C(250)
#define LONG_STOP INT64_C(500)

enum {
    LARGEST_PREFETCH = 4096,
    PACED_PREFETCH_MILLISECONDS = 200,
    PROBES = 2,
};

void sender_free(struct sender *sender)
{
    subject_free(&sender->submit_storage.subject);
}

void sender_configure(struct sender *sender)
{
    const struct provider_settings *settings = sender->settings;
    struct backlog *backlog = sender->backlog;
    sender->retry = (struct retry){settings, &backlog->triage, random_seeded_by_kernel()};
    backlog->split = dialect_split(settings, backlog->split.reference);
    backlog->triage.give_up_after = retry_time_to_give_up(settings);
    pacer_set_rate(&sender->pacer, settings->tps);
}

static const struct breaker *link_breaker(const struct sender *sender)
{
    return &sender->backlog->triage.link.breaker;
}

/* Sending */

static void submit(struct sender *sender, struct bind *bind, struct work *work, int64_t alone_until,
                   int64_t now)
{
    const struct sms_part *content;
    struct part *part = backlog_send(sender->backlog, work, now, &content);
    if (part == NULL)
        return;
    struct smpp_pdu pdu =
        dialect_submit(sender->settings, work, content, now, &sender->submit_storage);
    if (work->sent_at == 0)
        work->sent_at = clock_now();
    part->receipt_asked = pdu.registered_delivery != 0;
    pacer_sent(&sender->pacer, now);
    bind_submit(bind, &pdu, part, alone_until);
}

/* Returns false if no bind is ready for it, and then brings `again_at` forward. */
static bool send_suspect(struct sender *sender, struct work *suspect, bool others_wait, int64_t now,
                         int64_t *again_at)
{
    int64_t stall = triage_stall_time(&sender->backlog->triage);
    struct isolation_request request = {others_wait, stall};
    struct bind *bind = binds_choose_for_suspect(sender->binds, request, now, again_at);
    if (bind == NULL)
        return false;
    /* One that is just never answered must not keep the bind, but a slow close must be caught. */
    submit(sender, bind, suspect, work_losses(suspect) > 1 ? NEVER : now + 2 * stall, now);
    return true;
}

/* Returns when more can go, or NEVER if something else must happen first. */
static int64_t send_parts(struct sender *sender, bool taking_work, uint32_t window, int64_t now)
{
    struct backlog *backlog = sender->backlog;
    for (;;) {
        /* A crash repeats what the store has not committed, so that is kept small. */
        bool may_begin = taking_work && backlog->uncommitted < 2 * (size_t)window;
        backlog->triage.crowded = backlog->in_flight >= window;
        struct work *work = backlog_next(backlog, may_begin, now);
        struct work *suspect = NULL;
        if (work == NULL || link_breaker(sender)->state != BREAKER_SECOND_PROBE)
            suspect = backlog_next_suspect(backlog, may_begin, now);
        if (suspect == NULL)
            binds_end_isolation(sender->binds);

        int64_t again_at = backlog->parked_until > now ? backlog->parked_until : NEVER;
        if (work == NULL && suspect == NULL)
            return again_at;
        int64_t ready_at =
            MAX(pacer_ready_at(&sender->pacer), breaker_ready_at(link_breaker(sender)));
        if (ready_at > now)
            return MIN(ready_at, again_at);
        if (suspect != NULL && send_suspect(sender, suspect, work != NULL, now, &again_at))
            continue;
        struct bind *bind = work ? binds_choose(sender->binds, now, &again_at) : NULL;
        if (bind == NULL)
            return again_at;
        submit(sender, bind, work, 0, now);
    }
}

/* Parts that get no answer */

static void note_stall(struct triage *triage, struct work *work, int64_t now)
{
    for (size_t i = 0; i < work->part_count; i++) {
        struct flight *flight = &work->parts[i].flight;
        if (work->parts[i].state != PART_IN_FLIGHT)
            continue;
        if (!flight->stalled && now - flight->sent_at >= triage_stall_time(triage))
            triage_stalled(triage, &work->standing, flight, now);
        return;
    }
}

struct inspection {
    const struct triage *triage;
    int64_t stalled_before;
    bool needs_probe; /* the window is full, so nothing else has had the chance to succeed */
};

static bool is_hogging(void *context, void *tag)
{
    struct inspection *inspection = context;
    const struct part *part = tag;
    if (part->flight.sent_at > inspection->stalled_before)
        return false;
    if (triage_was_overtaken(inspection->triage, part->flight.serial))
        return true;
    bool yields =
        inspection->needs_probe && triage_is_held(inspection->triage, &part->work->standing);
    inspection->needs_probe &= !yields;
    return yields;
}

/* Parts that the provider has passed over give up their places in the window. */
static int64_t inspect_flights(struct sender *sender, uint32_t window, int64_t now)
{
    struct backlog *backlog = sender->backlog;
    if (backlog->in_flight == 0 || backlog->in_flight < window / 2)
        return NEVER;
    if (sender->next_inspection <= now) {
        sender->next_inspection = now + INSPECTION_INTERVAL;
        for (struct work *work = backlog->held; work != NULL; work = work->hh.next)
            note_stall(&backlog->triage, work, now);
        struct inspection inspection = {
            .triage = &backlog->triage,
            .stalled_before = now - triage_stall_time(&backlog->triage),
            .needs_probe = binds_are_full(sender->binds) && backlog->in_flight == window,
        };
        binds_overlook(sender->binds, is_hogging, &inspection);
    }
    return sender->next_inspection;
}

static void log_change(struct sender *sender)
{
    bool down = breaker_is_down(link_breaker(sender));
    const char *name = sender->statistics->provider;
    if (down && !sender->was_down)
        log_warning("provider %s: it accepts nothing, so only probes are sent", name);
    else if (!down && sender->was_down)
        log_info("provider %s: it accepts messages again", name);
    sender->was_down = down;
}

int64_t sender_advance(struct sender *sender, bool taking_work, struct binds_census census,
                       int64_t now)
{
    const struct breaker *link = link_breaker(sender);
    log_change(sender);
    backlog_advance(sender->backlog, now);
    if (census.submitting == 0 || (breaker_is_open(link) && link->failed_for > 0) ||
        sender->pacer.stopped_until - now > LONG_STOP)
        backlog_return_begun(sender->backlog);

    inspect_flights(sender, census.window, now);
    int64_t send_at = send_parts(sender, taking_work, census.window, now);
    /* Again, as what was just sent may be the reason to look later. */
    int64_t inspect_at = inspect_flights(sender, census.window, now);
    return MIN(send_at, inspect_at);
}

/* Enough to keep the windows full, and no more: an urgent message waits for the next claim. */
size_t sender_appetite(const struct sender *sender, uint32_t window, int64_t now)
{
    const struct breaker *link = link_breaker(sender);
    if (breaker_is_down(link))
        return triage_is_searching(&sender->backlog->triage, now) ? LARGEST_PREFETCH / 8 : PROBES;
    if (link->allowance != 0 && !breaker_is_open(link))
        window = MIN(window, link->allowance);
    size_t prefetch = MIN(2 * (size_t)window, (size_t)LARGEST_PREFETCH);
    double paced = sender->settings->tps * PACED_PREFETCH_MILLISECONDS / SECOND;
    return paced > 0 && paced < (double)prefetch ? (size_t)paced + 1 : prefetch;
}

/* Answers */

static void accepted(struct sender *sender, struct part *part, struct bytes id, int64_t now)
{
    FAILURE_POINT("provider-sent");
    sender->statistics->counters[COUNTER_SUBMITS_ACCEPTED]++;
    part->correlation = dialect_part_correlation(sender->settings, part, id);
    part_set_provider_id(part, id);
    retry_accepted(&sender->retry, part, now);
}

static void refused(struct sender *sender, struct part *part, uint32_t status, int64_t now)
{
    const struct provider_settings *settings = sender->settings;
    struct refusal refusal = policy_read(settings, status);
    enum counter counter = refusal.congestion ? COUNTER_SUBMITS_THROTTLED : COUNTER_SUBMITS_REFUSED;
    sender->statistics->counters[counter]++;
    if (refusal.remedy == REMEDY_RETRY && settings->retry_action == RETRY_ACTION_SLEEP)
        pacer_stop(&sender->pacer, now + settings->retry_sleep);
    retry_refused(&sender->retry, part, refusal, now);
}

void sender_answered(struct sender *sender, struct part *part, const struct smpp_pdu *response)
{
    int64_t now = clock_monotonic();
    if (response->status == SMPP_ROK)
        accepted(sender, part, response->message_id, now);
    else
        refused(sender, part, response->status, now);
    backlog_land(sender->backlog, part, response->status == SMPP_ROK, now);
}

static enum loss kind_of(struct binds_loss loss, const struct work *work)
{
    if (!loss.closed)
        return LOSS_TIMEOUT;
    if (loss.by_us)
        return LOSS_ABANDONED;
    return loss.isolated || loss.parts <= work->in_flight ? LOSS_CLOSED_ALONE : LOSS_CLOSED;
}

void sender_lost(struct sender *sender, struct part *part, struct binds_loss loss)
{
    int64_t now = clock_monotonic();
    sender->statistics->counters[COUNTER_SUBMITS_UNANSWERED]++;
    retry_lost(&sender->retry, part, kind_of(loss, part->work), now);
    backlog_land(sender->backlog, part, false, now);
}
