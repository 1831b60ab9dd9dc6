#include "dispatcher/sender.h"

#include "base/clock.h"
#include "base/failure_point.h"
#include "base/log.h"
#include "dispatcher/policy.h"

#define INSPECTION_INTERVAL INT64_C(250)
#define LONG_STOP INT64_C(500)
#define SEARCH_TIME INT64_C(400) /* for a better probe than a poor one, when a jam begins */

enum {
    LARGEST_PREFETCH = 4096,
    PACED_PREFETCH_MILLISECONDS = 200,
    PROBES = 2,
    HELD_IN_A_JAM = 1024, /* messages to choose from */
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
    backlog->rate = settings->tps;
    pacer_set_rate(&sender->pacer, settings->tps);
}

static const struct breaker *link_breaker(const struct sender *sender)
{
    return &sender->backlog->triage.link.breaker;
}

static struct load load_of(const struct sender *sender, uint32_t window)
{
    return (struct load){window, sender->backlog->in_flight, sender->backlog->stalled};
}

/* A crash repeats what the store has not committed, so that is kept small. */
static bool may_risk_more(const struct sender *sender, uint32_t window)
{
    return sender->backlog->uncommitted < 2 * (size_t)window;
}

/* When the rate and the provider's health allow the next part. */
static int64_t next_part_at(const struct sender *sender)
{
    return MAX(pacer_ready_at(&sender->pacer), breaker_ready_at(link_breaker(sender)));
}

/* Enough to keep the windows full, and no more: an urgent message waits for the next claim. */
static size_t prefetch(const struct sender *sender, uint32_t window)
{
    size_t count = MIN(2 * (size_t)window, (size_t)LARGEST_PREFETCH);
    double paced = sender->settings->tps * PACED_PREFETCH_MILLISECONDS / SECOND;
    return paced > 0 && paced < (double)count ? (size_t)paced + 1 : count;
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
        bool may_begin = taking_work && may_risk_more(sender, window) &&
                         !backlog->triage.jam.active && jam_leaves_reserve(load_of(sender, window));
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
        int64_t ready_at = next_part_at(sender);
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

struct inspection {
    const struct triage *triage;
    uint32_t overlooked;
};

static bool is_passed_over(void *context, void *tag)
{
    struct inspection *inspection = context;
    struct flight flight = ((const struct part *)tag)->flight;
    bool chosen = flight.stalled && triage_was_overtaken(inspection->triage, flight.serial);
    inspection->overlooked += chosen;
    return chosen;
}

static bool is_first_stalled(void *context, void *tag)
{
    struct inspection *inspection = context;
    return ((const struct part *)tag)->flight.stalled && inspection->overlooked++ == 0;
}

/* Parts that the provider has passed over give up their places in the window. */
static int64_t inspect_flights(struct sender *sender, uint32_t window, int64_t now)
{
    struct backlog *backlog = sender->backlog;
    struct triage *triage = &backlog->triage;
    if (backlog->in_flight == 0 || backlog->in_flight < window / 2)
        return NEVER;
    if (sender->next_inspection <= now) {
        sender->next_inspection = now + INSPECTION_INTERVAL;
        backlog_note_stalls(backlog, now);
        struct inspection inspection = {.triage = triage};
        binds_overlook(sender->binds, is_passed_over, &inspection);
        uint64_t run = triage->serial - link_breaker(sender)->accepted;
        if (inspection.overlooked == 0)
            jam_detect(&triage->jam, load_of(sender, window), run, now);
    }
    return sender->next_inspection;
}

/* In a jam the whole queue is claimed, a piece at a time, and the best prospects are kept. */
static void follow_jam(struct sender *sender, uint32_t window, int64_t now)
{
    struct backlog *backlog = sender->backlog;
    struct jam *jam = &backlog->triage.jam;
    jam_review(jam, load_of(sender, window));
    bool flowing = jam->credit > 0;
    if (jam->active)
        backlog_thin_out(backlog, HELD_IN_A_JAM, flowing ? PROSPECT_NEW_SENDER : PROSPECT_CLEAR,
                         now);
    else if (sender->was_jammed)
        backlog_return_surplus(backlog, prefetch(sender, window));
    sender->was_jammed = jam->active;
}

/* Begins one message, on credit or as a probe. Otherwise it may bring `again_at` forward. */
static bool begin_in_jam(struct sender *sender, uint32_t window, int64_t now, int64_t *again_at)
{
    struct triage *triage = &sender->backlog->triage;
    struct jam *jam = &triage->jam;
    if (!jam->active || !may_risk_more(sender, window))
        return false;
    enum prospect prospect;
    struct work *work = backlog_likeliest(sender->backlog, &prospect, now);
    if (work == NULL)
        return false;

    struct load load = load_of(sender, window);
    bool on_credit = prospect <= PROSPECT_RECOVERED && jam_has_credit(jam, load);
    int64_t ready_at = MAX(next_part_at(sender), on_credit ? 0 : jam->probe_at);
    if (prospect >= PROSPECT_POOR)
        ready_at = MAX(ready_at, jam->began_at + SEARCH_TIME);
    if (ready_at > now) {
        *again_at = MIN(*again_at, ready_at);
        return false;
    }
    if (!on_credit && prospect != PROSPECT_BAD && binds_are_full(sender->binds))
        binds_overlook(sender->binds, is_first_stalled, &(struct inspection){0});
    struct bind *bind = binds_choose(sender->binds, now, again_at);
    if (bind == NULL)
        return false;
    if (on_credit)
        jam->credit--;
    else
        jam_probed(jam, load, triage_stall_time(triage), 2 * sender->settings->request_timeout,
                   now);
    submit(sender, bind, work, 0, now);
    return true;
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
    follow_jam(sender, census.window, now);
    int64_t send_at;
    do
        send_at = send_parts(sender, taking_work, census.window, now);
    while (taking_work && begin_in_jam(sender, census.window, now, &send_at));
    /* Again, as what was just sent may be the reason to look later. */
    int64_t inspect_at = inspect_flights(sender, census.window, now);
    return MIN(send_at, inspect_at);
}

size_t sender_appetite(const struct sender *sender, uint32_t window, int64_t now)
{
    const struct breaker *link = link_breaker(sender);
    if (breaker_is_down(link))
        return triage_is_searching(&sender->backlog->triage, now) ? LARGEST_PREFETCH / 8 : PROBES;
    if (sender->backlog->triage.jam.active)
        return 2 * (size_t)HELD_IN_A_JAM;
    if (link->allowance != 0 && !breaker_is_open(link))
        window = MIN(window, link->allowance);
    return prefetch(sender, window);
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
    jam_answered(&sender->backlog->triage.jam, part->flight.stalled);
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
