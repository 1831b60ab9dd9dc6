#include "provider/retry.h"

#include "base/clock.h"

#define BRIEF_WAIT INT64_C(100)
#define OUTAGE_WAIT SECOND

enum {
    /* Even a provider that is at fault may have delivered every one of them. */
    MOST_EXCUSED_LOSSES = 10,
    /* One in company, and two alone. */
    LOSSES_THAT_CONVICT = 3,
};

static int64_t back_off(struct retry *retry, uint32_t failures)
{
    return random_backoff(&retry->random, failures, retry->settings->retry_first,
                          retry->settings->retry_longest);
}

/* 0 if the settings leave it to the back-off. */
static int64_t fixed_delay(const struct provider_settings *settings, bool reroute)
{
    if (reroute)
        return settings->reroute_sleep;
    return settings->retry_action == RETRY_ACTION_DELAY ? settings->retry_delay
                                                        : settings->retry_sleep;
}

int64_t retry_time_to_give_up(const struct provider_settings *settings)
{
    if (settings->most_attempts == 0)
        return 0;
    int64_t fixed = fixed_delay(settings, false);
    int64_t total = 1;
    int64_t wait = settings->retry_first;
    for (uint32_t i = 1; i < MIN(settings->most_attempts, (uint32_t)UINT16_MAX); i++) {
        total += fixed != 0 ? fixed : wait;
        wait = MIN(2 * wait, settings->retry_longest);
    }
    return total;
}

void retry_accepted(struct retry *retry, struct part *part, int64_t now)
{
    struct work *work = part->work;
    triage_accepted(retry->triage, &work->standing, part->flight, now);
    if (work->lost)
        return;
    if (work->tries.suspect && work_losses(work) > 1 && work->accepted + 1 == work->part_count)
        triage_acquit(retry->triage, &work->standing, now);
    /* Parts sent along with one that was refused are no progress on that one. */
    if (work->due_at <= now)
        work->tries = (struct tries){.suspect = work->tries.suspect};
}

static void use_a_try(struct retry *retry, struct work *work, struct refusal refusal, int64_t now)
{
    const struct provider_settings *settings = retry->settings;
    uint32_t refusals = ++work->tries.refusals;
    work->reroute |= settings->most_attempts > 0 && refusals >= settings->most_attempts;
    int64_t delay = fixed_delay(settings, work->reroute);
    /* A full queue soon has room again, so that wait grows gently. */
    if (delay == 0)
        delay = back_off(retry, refusal.congestion ? 1 + refusals / 4 : refusals);
    work_delay(work, delay, now);
}

static void wait_for_own_trouble(struct retry *retry, struct work *work, struct refusal refusal,
                                 bool first, int64_t now)
{
    /* If a moment's wait cures it, the provider is throttled, and triage needs to find that out. */
    if (first && (refusal.congestion || !refusal.counts))
        work_delay_briefly(work, BRIEF_WAIT, now);
    else if (refusal.counts)
        use_a_try(retry, work, refusal, now);
    else
        work_delay(work, back_off(retry, ++work->tries.waits), now);
}

void retry_refused(struct retry *retry, struct part *part, struct refusal refusal, int64_t now)
{
    struct work *work = part->work;
    bool first = !work->standing.known;
    if (refusal.remedy == REMEDY_RETRY && refusal.counts &&
        retry->settings->retry_action == RETRY_ACTION_REROUTE)
        refusal.remedy = REMEDY_REROUTE;
    enum blame blame = BLAME_MESSAGE;
    if (refusal.remedy == REMEDY_RETRY || refusal.congestion) {
        enum trouble trouble = refusal.congestion ? TROUBLE_CONGESTION : TROUBLE_ERROR;
        blame = triage_failed(retry->triage, &work->standing, part->flight, trouble, refusal.counts,
                              now);
    } else {
        triage_landed(retry->triage, &work->standing, part->flight);
    }

    if (refusal.remedy == REMEDY_FAIL) {
        work_reject(work, refusal.status, refusal.reason);
        return;
    }
    work->reroute |= refusal.remedy == REMEDY_REROUTE || blame == BLAME_HOPELESS;
    if (work->due_at > now)
        return; /* the parts of one attempt are refused together, and count once */
    if (refusal.remedy == REMEDY_REROUTE)
        use_a_try(retry, work, refusal, now);
    else if (blame == BLAME_MESSAGE)
        wait_for_own_trouble(retry, work, refusal, first, now);
    else if (blame != BLAME_PAUSE)
        work_delay(work, OUTAGE_WAIT, now);
}

/* Returns whether the loss may be the message's own fault. */
static bool judge_loss(struct retry *retry, struct part *part, enum loss loss, int64_t now)
{
    struct work *work = part->work;
    if (!work->lost && (loss == LOSS_TIMEOUT || loss == LOSS_CLOSED_ALONE)) {
        enum trouble trouble = loss == LOSS_TIMEOUT ? TROUBLE_ERROR : TROUBLE_CLOSE;
        return triage_failed(retry->triage, &work->standing, part->flight, trouble, false, now) ==
               BLAME_MESSAGE;
    }
    triage_landed(retry->triage, &work->standing, part->flight);
    if (!work->lost && loss == LOSS_CLOSED)
        triage_suspect(retry->triage, &work->standing, now);
    return false;
}

static void end_for_losses(struct retry *retry, struct work *work, enum loss loss)
{
    if (loss == LOSS_CLOSED_ALONE && work->tries.losses >= LOSSES_THAT_CONVICT &&
        triage_is_culprit(retry->triage, &work->standing))
        work_fail(work, RPC_ENDING_FAILED, "the provider closes the connection on this message");
    else
        work_fail(work, RPC_ENDING_UNANSWERED, WORK_UNANSWERED_REASON);
}

void retry_lost(struct retry *retry, struct part *part, enum loss loss, int64_t now)
{
    struct work *work = part->work;
    struct tries *tries = &work->tries;
    bool own_fault = judge_loss(retry, part, loss, now);
    part->in_doubt = true;
    if (work->lost)
        return; /* the parts of one attempt are lost together, and count once */
    work->lost = true;
    if (loss != LOSS_ABANDONED)
        tries->suspect = loss != LOSS_TIMEOUT;

    /* The first loss is always noted, but it ends nothing unless a later one is the message's. */
    if (own_fault || tries->losses == 0)
        tries->losses++;
    else
        tries->excused++;

    uint32_t most_resends = retry->settings->most_resends;
    if (own_fault && tries->losses > most_resends)
        end_for_losses(retry, work, loss);
    else if (most_resends == 0 || tries->excused > MOST_EXCUSED_LOSSES)
        work_fail(work, RPC_ENDING_UNANSWERED, WORK_UNANSWERED_REASON);
    else
        work_delay(work, back_off(retry, work_losses(work)), now);
}
