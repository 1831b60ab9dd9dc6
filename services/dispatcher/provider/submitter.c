#include "provider/submitter.h"

#include "base/clock.h"
#include "base/failure_point.h"
#include "base/log.h"

#define INSPECTION_INTERVAL INT64_C(250)
#define LONG_STOP INT64_C(500)
#define SEARCH_TIME INT64_C(400) /* for a better probe than a poor one, when a jam begins */

enum {
    LARGEST_PREFETCH = 4096,
    PACED_PREFETCH_MILLISECONDS = 200,
    PROBES = 2,
    HELD_IN_A_JAM = 1024, /* messages to choose from */
};

void submitter_configure(struct submitter *submitter)
{
    const struct provider_settings *settings = submitter->settings;
    struct schedule *schedule = submitter->schedule;
    submitter->retry = (struct retry){settings, &schedule->triage, random_seeded_by_kernel()};
    const struct transport_type *type = submitter->transport->type;
    schedule->whole = type->split_options == NULL;
    if (!schedule->whole) {
        uint16_t reference = schedule->split.reference;
        schedule->split = type->split_options(settings);
        schedule->split.reference = reference;
    }
    schedule->triage.give_up_after = retry_time_to_give_up(settings);
    schedule->rate = settings->tps;
    pacer_set_rate(&submitter->pacer, settings->tps);
}

static const struct breaker *provider_breaker(const struct submitter *submitter)
{
    return &submitter->schedule->triage.provider.breaker;
}

static struct load load_of(const struct submitter *submitter, uint32_t window)
{
    return (struct load){window, submitter->schedule->in_flight, submitter->schedule->stalled};
}

/* A crash repeats what the store has not committed, so that is kept small. */
static bool may_risk_more(const struct submitter *submitter, uint32_t window)
{
    return submitter->schedule->uncommitted < 2 * (size_t)window;
}

/* When the rate and the provider's health allow the next part. */
static int64_t next_part_at(const struct submitter *submitter)
{
    return MAX(pacer_ready_at(&submitter->pacer), breaker_ready_at(provider_breaker(submitter)));
}

/* Enough to keep the windows full, and no more: an urgent message waits for the next claim. */
static size_t prefetch(const struct submitter *submitter, uint32_t window)
{
    size_t count = MIN(2 * (size_t)window, (size_t)LARGEST_PREFETCH);
    double paced = submitter->settings->tps * PACED_PREFETCH_MILLISECONDS / SECOND;
    return paced > 0 && paced < (double)count ? (size_t)paced + 1 : count;
}

/* Sending */

/* Into the room that the transport has just found. */
static void submit(struct submitter *submitter, struct work *work, int64_t alone_until, int64_t now)
{
    const struct sms_part *content;
    struct part *part = schedule_send(submitter->schedule, work, now, &content);
    if (part == NULL)
        return;
    const struct envelope *envelope = &work->envelope;
    struct submission submission = {
        .tag = part,
        .envelope = envelope,
        .part = content,
        .lifetime = work_lifetime(work, now),
        .wants_receipt = submitter->settings->always_ask_receipt ||
                         (work->reports && envelope_wants_receipt(envelope)),
        .wants_interim_receipts = work->reports && (envelope->receipt_events & RECEIPT_INTERIM),
        .alone_until = alone_until,
    };
    if (work->sent_at == 0)
        work->sent_at = clock_now();
    part->receipt_asked = submission.wants_receipt || submission.wants_interim_receipts;
    pacer_sent(&submitter->pacer, now);
    submitter->transport->type->submit(submitter->transport, &submission);
}

/* Returns false if there is no room for it, and then may bring `again_at` forward. */
static bool send_suspect(struct submitter *submitter, struct work *suspect, bool others_wait,
                         int64_t now, int64_t *again_at)
{
    struct transport *transport = submitter->transport;
    int64_t stall = triage_stall_time(&submitter->schedule->triage);
    struct isolation_request request = {others_wait, stall};
    bool found = transport->type->isolate != NULL
                     ? transport->type->isolate(transport, request, now, again_at)
                     : transport->type->find_room(transport, now, again_at);
    /* One that is never answered must not keep the connection, but a slow close must be caught. */
    if (found)
        submit(submitter, suspect, work_losses(suspect) > 1 ? NEVER : now + 2 * stall, now);
    return found;
}

/* Returns when more can go, or NEVER if something else must happen first. */
static int64_t send_parts(struct submitter *submitter, bool taking_work, uint32_t window,
                          int64_t now)
{
    struct transport *transport = submitter->transport;
    struct schedule *schedule = submitter->schedule;
    for (;;) {
        bool may_begin = taking_work && may_risk_more(submitter, window) &&
                         !schedule->triage.jam.active &&
                         jam_leaves_reserve(load_of(submitter, window));
        schedule->triage.crowded = schedule->in_flight >= window;
        struct work *work = schedule_next(schedule, may_begin, now);
        struct work *suspect = NULL;
        if (work == NULL || provider_breaker(submitter)->state != BREAKER_SECOND_PROBE)
            suspect = schedule_next_suspect(schedule, may_begin, now);
        if (suspect == NULL && transport->type->end_isolation != NULL)
            transport->type->end_isolation(transport);

        int64_t again_at = schedule->parked_until > now ? schedule->parked_until : NEVER;
        if (work == NULL && suspect == NULL)
            return again_at;
        int64_t ready_at = next_part_at(submitter);
        if (ready_at > now)
            return MIN(ready_at, again_at);
        if (suspect != NULL && send_suspect(submitter, suspect, work != NULL, now, &again_at))
            continue;
        if (work == NULL || !transport->type->find_room(transport, now, &again_at))
            return again_at;
        submit(submitter, work, 0, now);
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
static int64_t inspect_flights(struct submitter *submitter, uint32_t window, int64_t now)
{
    struct schedule *schedule = submitter->schedule;
    struct triage *triage = &schedule->triage;
    if (schedule->in_flight == 0 || schedule->in_flight < window / 2)
        return NEVER;
    if (submitter->next_inspection <= now) {
        submitter->next_inspection = now + INSPECTION_INTERVAL;
        schedule_note_stalls(schedule, now);
        struct inspection inspection = {.triage = triage};
        submitter->transport->type->overlook(submitter->transport, is_passed_over, &inspection);
        uint64_t run = triage->serial - provider_breaker(submitter)->accepted;
        if (inspection.overlooked == 0)
            jam_detect(&triage->jam, load_of(submitter, window), run, now);
    }
    return submitter->next_inspection;
}

/* In a jam the whole queue is claimed, a piece at a time, and the best prospects are kept. */
static void follow_jam(struct submitter *submitter, uint32_t window, int64_t now)
{
    struct schedule *schedule = submitter->schedule;
    struct jam *jam = &schedule->triage.jam;
    jam_review(jam, load_of(submitter, window));
    bool flowing = jam->credit > 0;
    if (jam->active)
        schedule_thin_out(schedule, HELD_IN_A_JAM, flowing ? PROSPECT_NEW_SENDER : PROSPECT_CLEAR,
                          now);
    else if (submitter->was_jammed)
        schedule_return_surplus(schedule, prefetch(submitter, window));
    submitter->was_jammed = jam->active;
}

/* Begins one message, on credit or as a probe. Otherwise it may bring `again_at` forward. */
static bool begin_in_jam(struct submitter *submitter, uint32_t window, int64_t now,
                         int64_t *again_at)
{
    struct transport *transport = submitter->transport;
    struct triage *triage = &submitter->schedule->triage;
    struct jam *jam = &triage->jam;
    if (!jam->active || !may_risk_more(submitter, window))
        return false;
    enum prospect prospect;
    struct work *work = schedule_likeliest(submitter->schedule, &prospect, now);
    if (work == NULL)
        return false;

    struct load load = load_of(submitter, window);
    bool on_credit = prospect <= PROSPECT_RECOVERED && jam_has_credit(jam, load);
    int64_t ready_at = MAX(next_part_at(submitter), on_credit ? 0 : jam->probe_at);
    if (prospect >= PROSPECT_POOR)
        ready_at = MAX(ready_at, jam->began_at + SEARCH_TIME);
    if (ready_at > now) {
        *again_at = MIN(*again_at, ready_at);
        return false;
    }
    if (!on_credit && prospect != PROSPECT_BAD && transport->type->is_full(transport))
        transport->type->overlook(transport, is_first_stalled, &(struct inspection){0});
    if (!transport->type->find_room(transport, now, again_at))
        return false;
    if (on_credit)
        jam->credit--;
    else
        jam_probed(jam, load, triage_stall_time(triage), 2 * submitter->settings->request_timeout,
                   now);
    submit(submitter, work, 0, now);
    return true;
}

static void log_change(struct submitter *submitter)
{
    bool down = breaker_is_down(provider_breaker(submitter));
    const char *name = submitter->statistics->provider;
    if (down && !submitter->was_down)
        log_warning("provider %s: it accepts nothing, so only probes are sent", name);
    else if (!down && submitter->was_down)
        log_info("provider %s: it accepts messages again", name);
    submitter->was_down = down;
}

int64_t submitter_advance(struct submitter *submitter, bool taking_work, struct capacity capacity,
                          int64_t now)
{
    const struct breaker *breaker = provider_breaker(submitter);
    log_change(submitter);
    schedule_advance(submitter->schedule, now);
    if (capacity.submitting == 0 || (breaker_is_open(breaker) && breaker->failed_for > 0) ||
        submitter->pacer.stopped_until - now > LONG_STOP)
        schedule_return_begun(submitter->schedule);

    inspect_flights(submitter, capacity.window, now);
    follow_jam(submitter, capacity.window, now);
    int64_t send_at;
    do
        send_at = send_parts(submitter, taking_work, capacity.window, now);
    while (taking_work && begin_in_jam(submitter, capacity.window, now, &send_at));
    /* Again, as what was just sent may be the reason to look later. */
    int64_t inspect_at = inspect_flights(submitter, capacity.window, now);
    return MIN(send_at, inspect_at);
}

size_t submitter_appetite(const struct submitter *submitter, uint32_t window, int64_t now)
{
    const struct breaker *breaker = provider_breaker(submitter);
    if (breaker_is_down(breaker))
        return triage_is_searching(&submitter->schedule->triage, now) ? LARGEST_PREFETCH / 8
                                                                      : PROBES;
    if (submitter->schedule->triage.jam.active)
        return 2 * (size_t)HELD_IN_A_JAM;
    if (breaker->allowance != 0 && !breaker_is_open(breaker))
        window = MIN(window, breaker->allowance);
    return prefetch(submitter, window);
}

/* Answers */

static bool receipt_counts(const struct provider_settings *settings, const struct part *part)
{
    size_t index = (size_t)(part - part->work->parts);
    size_t chosen = settings->receipt_parts == RECEIPT_PARTS_FIRST ? 0 : part->work->part_count - 1;
    return part->receipt_asked && (settings->receipt_parts == RECEIPT_PARTS_ALL || index == chosen);
}

static void land_answered(struct submitter *submitter, struct part *part, bool accepted,
                          int64_t now)
{
    jam_answered(&submitter->schedule->triage.jam, part->flight.stalled);
    schedule_land(submitter->schedule, part, accepted, now);
}

void submitter_accepted(struct submitter *submitter, struct part *part,
                        struct acceptance acceptance)
{
    FAILURE_POINT("provider-sent");
    int64_t now = clock_monotonic();
    submitter->statistics->counters[COUNTER_SUBMITS_ACCEPTED]++;
    part->correlation = receipt_counts(submitter->settings, part) ? acceptance.correlation : 0;
    part_set_provider_id(part, acceptance.id);
    retry_accepted(&submitter->retry, part, now);
    land_answered(submitter, part, true, now);
}

void submitter_refused(struct submitter *submitter, struct part *part, struct refusal refusal)
{
    const struct provider_settings *settings = submitter->settings;
    int64_t now = clock_monotonic();
    enum counter counter = refusal.congestion ? COUNTER_SUBMITS_THROTTLED : COUNTER_SUBMITS_REFUSED;
    submitter->statistics->counters[counter]++;
    if (refusal.remedy == REMEDY_RETRY && settings->retry_action == RETRY_ACTION_SLEEP)
        pacer_stop(&submitter->pacer, now + settings->retry_sleep);
    retry_refused(&submitter->retry, part, refusal, now);
    land_answered(submitter, part, false, now);
}

void submitter_lost(struct submitter *submitter, struct part *part, enum loss loss,
                    uint32_t together)
{
    int64_t now = clock_monotonic();
    submitter->statistics->counters[COUNTER_SUBMITS_UNANSWERED]++;
    if (loss == LOSS_CLOSED && together <= part->work->in_flight)
        loss = LOSS_CLOSED_ALONE; /* the others were parts of the same message */
    retry_lost(&submitter->retry, part, loss, now);
    schedule_land(submitter->schedule, part, false, now);
}
