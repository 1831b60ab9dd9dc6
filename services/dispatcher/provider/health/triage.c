#include "health/triage.h"

#include "base/clock.h"

#define SHORTEST_STALL SECOND
#define FLAKY_FOR MINUTE
#define CROWDED_WAIT INT64_C(250)
#define HEAD_START INT64_C(20) /* of untried messages, for a breaker's second probe */
#define SHORTEST_DEFERRAL SECOND
#define LONGEST_DEFERRAL (30 * SECOND)
#define SEARCH_TIME SECOND
#define SEARCH_INTERVAL (5 * SECOND)

enum {
    PROOF = 3, /* times overtaken */
    SEARCH_DEPTH = 32768,
};

void triage_free(struct triage *triage)
{
    reputations_free(&triage->reputations);
}

struct standing standing_of(const struct envelope *envelope, bool known)
{
    return (struct standing){
        .message = bytes_hash(bytes_at(&envelope->id, sizeof(envelope->id)), 1),
        .recipient = bytes_hash(envelope->to.text, 2),
        .sender = bytes_hash(envelope->from.text, bytes_hash(envelope->login, 3)),
        .login = bytes_hash(envelope->login, 4),
        .priority = MIN(envelope->priority, PRIORITY_COUNT - 1),
        .known = known,
    };
}

/* The reputations that bear on a message. One that has had no trouble is NULL. */
struct scopes {
    struct reputation *of[SCOPE_COUNT];
};

static struct scopes scopes_of(const struct triage *triage, const struct standing *standing)
{
    return (struct scopes){{
        [SCOPE_RECIPIENT] = reputations_find(&triage->reputations, standing->recipient),
        [SCOPE_SENDER] = reputations_find(&triage->reputations, standing->sender),
        [SCOPE_PROVIDER] = (struct reputation *)&triage->provider,
    }};
}

bool triage_was_overtaken(const struct triage *triage, uint64_t serial)
{
    return serial != 0 && triage->provider.breaker.accepted > serial;
}

/* Flights */

struct flight triage_sent(struct triage *triage, const struct standing *standing, int64_t now)
{
    struct flight flight = {.serial = ++triage->serial, .sent_at = now};
    struct scopes scopes = scopes_of(triage, standing);
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (scopes.of[scope] != NULL)
            breaker_sent(&scopes.of[scope]->breaker, now);
    return flight;
}

void triage_landed(struct triage *triage, const struct standing *standing, struct flight flight)
{
    struct scopes scopes = scopes_of(triage, standing);
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (scopes.of[scope] != NULL)
            breaker_landed(&scopes.of[scope]->breaker, flight.serial);
}

void triage_accepted(struct triage *triage, struct standing *standing, struct flight flight,
                     int64_t now)
{
    triage->answer_time += ((double)(now - flight.sent_at) - triage->answer_time) / 16;
    triage->last_recipient = standing->recipient;
    triage->last_sender = standing->sender;
    /* A wait was all that it needed, so the congestion was not the message's own. */
    bool cured = flight.serial > standing->failed && standing->overtaken == 0;
    if (triage->jam.active) {
        reputations_obtain(&triage->reputations, standing->sender, now);
        breaker_accepted(&reputations_obtain(&triage->reputations, standing->login, now)->breaker,
                         flight.serial, now);
    }

    struct scopes scopes = scopes_of(triage, standing);
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        struct reputation *reputation = scopes.of[scope];
        if (reputation == NULL)
            continue;
        breaker_landed(&reputation->breaker, flight.serial);
        if (flight.stalled && reputation->silent)
            breaker_lift(&reputation->breaker); /* the provider was only slow */
        breaker_accepted(&reputation->breaker, flight.serial, now);
        if (cured && standing->struck[scope]) {
            standing->struck[scope] = false;
            breaker_confirm_throttling(&reputation->breaker, now);
        }
        reputation->failed = reputation->overtaken = 0;
        reputation->silent = reputation->closes = false;
    }
}

/* Trouble */

static void note_failure(const struct triage *triage, struct reputation *reputation,
                         uint64_t serial)
{
    reputation->overtaken += triage_was_overtaken(triage, reputation->failed);
    reputation->failed = MAX(reputation->failed, serial);
}

/* Most traffic has one sender, whose failures look like the provider's until another succeeds. */
static bool is_at_fault(const struct triage *triage, const struct reputation *sender, int64_t now)
{
    uint32_t proof = breaker_is_patient(&triage->provider.breaker, now) ? 1 : PROOF;
    return sender->at_fault || sender->overtaken >= proof;
}

static bool has_given_up(const struct triage *triage, const struct reputation *reputation,
                         int64_t now)
{
    return triage->give_up_after != 0 && reputation->counts &&
           breaker_is_down(&reputation->breaker) &&
           now - reputation->breaker.opened_at >= triage->give_up_after;
}

static enum blame blame_for(const struct triage *triage, struct scopes scopes, int64_t now)
{
    for (size_t scope = SCOPE_COUNT; scope-- > 0;) {
        const struct breaker *breaker = &scopes.of[scope]->breaker;
        if (!breaker_is_open(breaker))
            continue;
        if (!breaker_is_down(breaker))
            return BLAME_PAUSE;
        if (scope != SCOPE_PROVIDER && triage_was_overtaken(triage, breaker->first_strike))
            return BLAME_MESSAGE;
        return has_given_up(triage, scopes.of[scope], now) ? BLAME_HOPELESS : BLAME_OUTAGE;
    }
    return BLAME_MESSAGE;
}

static struct scopes obtain_scopes(struct triage *triage, const struct standing *standing,
                                   int64_t now)
{
    struct scopes scopes = {.of[SCOPE_PROVIDER] = &triage->provider};
    scopes.of[SCOPE_RECIPIENT] = reputations_obtain(&triage->reputations, standing->recipient, now);
    scopes.of[SCOPE_SENDER] = reputations_obtain(&triage->reputations, standing->sender, now);
    /* One that is new here has had no acceptance noted, but the last one is known. */
    if (standing->recipient == triage->last_recipient)
        scopes.of[SCOPE_RECIPIENT]->breaker.accepted = triage->provider.breaker.accepted;
    if (standing->sender == triage->last_sender)
        scopes.of[SCOPE_SENDER]->breaker.accepted = triage->provider.breaker.accepted;
    return scopes;
}

/* Returns whether this is the first time that the connection closed on it alone. */
static bool note_close(struct triage *triage, const struct standing *standing, int64_t now)
{
    triage_suspect(triage, standing, now);
    struct reputation *message = reputations_find(&triage->reputations, standing->message);
    bool first = !message->closes;
    message->closes = true;
    return first;
}

enum blame triage_failed(struct triage *triage, struct standing *standing, struct flight flight,
                         enum trouble trouble, bool counts, int64_t now)
{
    triage_landed(triage, standing, flight);
    bool is_new = trouble == TROUBLE_CLOSE ? note_close(triage, standing, now) : !standing->known;
    standing->overtaken += triage_was_overtaken(triage, standing->failed);
    /* Where throttling is proven, those that it refused once are as likely to meet it as any. */
    bool may_be_throttled = trouble == TROUBLE_CONGESTION && standing->overtaken < PROOF &&
                            (is_new || standing->failed != 0);

    struct scopes scopes = obtain_scopes(triage, standing, now);
    struct reputation *recipient = scopes.of[SCOPE_RECIPIENT];
    bool explained = false;
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        struct reputation *reputation = scopes.of[scope];
        bool failed_before = reputation->failed != 0;
        note_failure(triage, reputation, flight.serial);
        reputation->counts = counts;
        bool throttled = may_be_throttled && breaker_is_throttled(&reputation->breaker, now);
        struct strike strike = {
            .serial = flight.serial,
            .next_serial = triage->serial + 1,
            .congestion = trouble == TROUBLE_CONGESTION,
            .is_news = !explained && (is_new || throttled),
            .may_open = scope != SCOPE_SENDER || is_at_fault(triage, reputation, now),
        };
        bool was_open = breaker_is_open(&reputation->breaker);
        breaker_strike(&reputation->breaker, strike, now);
        reputation->at_fault |= !was_open && breaker_is_open(&reputation->breaker);
        standing->struck[scope] |= strike.is_news && strike.congestion;
        explained |= reputation->at_fault;
        is_new &= reputation != recipient || !failed_before;
    }
    recipient->closes |= trouble == TROUBLE_CLOSE;
    standing->known = true;
    standing->failed = MAX(standing->failed, flight.serial);
    if (trouble == TROUBLE_CLOSE && now < triage->flaky_until)
        return BLAME_OUTAGE;
    return blame_for(triage, scopes, now);
}

int64_t triage_stall_time(const struct triage *triage)
{
    return MAX(SHORTEST_STALL, (int64_t)(4 * triage->answer_time));
}

/* It is not held against the provider, whose window is the limit that a slow provider has set. */
void triage_stalled(struct triage *triage, const struct standing *standing, struct flight flight,
                    int64_t now)
{
    struct scopes scopes = obtain_scopes(triage, standing, now);
    struct reputation *recipient = scopes.of[SCOPE_RECIPIENT], *sender = scopes.of[SCOPE_SENDER];
    struct strike strike = {
        .serial = flight.serial,
        .next_serial = triage->serial + 1,
        .is_news = true,
        .may_open = true,
    };
    breaker_strike(&recipient->breaker, strike, now);
    strike.is_news = !recipient->silent;
    breaker_strike(&sender->breaker, strike, now);
    recipient->silent = true;
    sender->silent |= breaker_is_open(&sender->breaker);
    recipient->counts = sender->counts = false;
    struct reputation *login = reputations_obtain(&triage->reputations, standing->login, now);
    login->stalled = MAX(login->stalled, flight.serial);
    sender->stalled = MAX(sender->stalled, flight.serial);
}

/* Suspects */

void triage_suspect(struct triage *triage, const struct standing *standing, int64_t now)
{
    note_failure(triage, reputations_obtain(&triage->reputations, standing->message, now),
                 triage->serial);
}

bool triage_is_culprit(const struct triage *triage, const struct standing *standing)
{
    const struct reputation *message = reputations_find(&triage->reputations, standing->message);
    return message != NULL && message->overtaken > 0;
}

void triage_acquit(struct triage *triage, const struct standing *standing, int64_t now)
{
    struct reputation *message = reputations_find(&triage->reputations, standing->message);
    if (message == NULL || !message->closes)
        return;
    triage->flaky_until = now + FLAKY_FOR;
    message->closes = false;
    message->overtaken = 0;
}

/* Sending */

static int64_t reputation_ready_at(const struct triage *triage, const struct reputation *reputation,
                                   bool known, int64_t now)
{
    const struct breaker *breaker = &reputation->breaker;
    if (reputation->silent && triage->crowded && breaker_is_open(breaker))
        return now + CROWDED_WAIT;
    bool yields = known && breaker->state == BREAKER_SECOND_PROBE;
    return breaker_ready_at(breaker) + (yields ? HEAD_START : 0);
}

struct hold triage_hold(const struct triage *triage, const struct standing *standing, int64_t now)
{
    struct hold hold = {0};
    struct scopes scopes = scopes_of(triage, standing);
    for (size_t scope = 0; scope < SCOPE_PROVIDER; scope++) {
        const struct reputation *reputation = scopes.of[scope];
        if (reputation == NULL)
            continue;
        int64_t ready_at = reputation_ready_at(triage, reputation, standing->known, now);
        bool stalled = reputation->silent && breaker_is_open(&reputation->breaker);
        hold.until = MAX(hold.until, ready_at);
        hold.lasting |= ready_at > now && (stalled || breaker_is_down(&reputation->breaker));
        hold.alone |= reputation->closes;
    }
    return hold;
}

static bool is_unanswered(const struct reputation *reputation)
{
    return reputation != NULL && reputation->stalled > reputation->breaker.accepted;
}

static bool is_refused(const struct reputation *reputation, int64_t now)
{
    return reputation != NULL && !reputation->silent && breaker_is_open(&reputation->breaker) &&
           breaker_ready_at(&reputation->breaker) > now;
}

enum prospect triage_prospect(const struct triage *triage, const struct standing *standing,
                              int64_t now)
{
    struct scopes scopes = scopes_of(triage, standing);
    const struct reputation *recipient = scopes.of[SCOPE_RECIPIENT],
                            *sender = scopes.of[SCOPE_SENDER];
    if ((recipient != NULL && recipient->closes) || is_refused(recipient, now) ||
        is_refused(sender, now))
        return PROSPECT_NONE;
    if (recipient != NULL && recipient->silent)
        return breaker_is_open(&recipient->breaker) ? PROSPECT_NONE : PROSPECT_BAD;
    if (is_unanswered(sender))
        return PROSPECT_POOR;
    if (sender != NULL)
        return sender->stalled != 0 ? PROSPECT_RECOVERED : PROSPECT_CLEAR;
    return is_unanswered(reputations_find(&triage->reputations, standing->login))
               ? PROSPECT_NEW_SENDER
               : PROSPECT_CLEAR;
}

unsigned triage_suspicion(const struct triage *triage, const struct standing *standing)
{
    unsigned suspicion = standing->known;
    struct scopes scopes = scopes_of(triage, standing);
    for (size_t scope = 0; scope < SCOPE_PROVIDER; scope++)
        suspicion += scopes.of[scope] != NULL && scopes.of[scope]->failed != 0;
    return suspicion;
}

static int64_t wait_after(int64_t lasted)
{
    return MIN(MAX(lasted / 4, SHORTEST_DEFERRAL), LONGEST_DEFERRAL);
}

/*
 * The wait grows with the trouble. Messages come due one after another, so that they keep their
 * order and never come back as a wall in front of the others, if there are others.
 */
static struct deferral defer_for(const struct triage *triage, struct reputation *reputation,
                                 uint8_t priority, int64_t now)
{
    int64_t lasted =
        breaker_is_open(&reputation->breaker) ? now - reputation->breaker.opened_at : 0;
    double spacing = triage_was_overtaken(triage, reputation->breaker.first_strike) ? 1 : 0.1;
    double *until = &reputation->deferred_until[priority];
    *until = MAX(*until + spacing, (double)(now + wait_after(lasted)));
    return (struct deferral){(int64_t)*until, has_given_up(triage, reputation, now)};
}

struct deferral triage_defer(struct triage *triage, const struct standing *standing, int64_t now)
{
    struct scopes scopes = scopes_of(triage, standing);
    if (has_given_up(triage, &triage->provider, now))
        return defer_for(triage, &triage->provider, standing->priority, now);
    for (size_t scope = 0; scope < SCOPE_PROVIDER; scope++) {
        struct reputation *reputation = scopes.of[scope];
        if (reputation != NULL &&
            reputation_ready_at(triage, reputation, standing->known, now) > now)
            return defer_for(triage, reputation, standing->priority, now);
    }
    triage->search_left -= triage->search_left > 0;
    int64_t lasted = triage->jam.active ? now - triage->jam.began_at : 0;
    return (struct deferral){.until = now + wait_after(lasted)};
}

bool triage_is_searching(const struct triage *triage, int64_t now)
{
    return has_given_up(triage, &triage->provider, now) ||
           (now < triage->search_until && triage->search_left > 0);
}

void triage_advance(struct triage *triage, int64_t now)
{
    reputations_forget_quiet(&triage->reputations, now);
    if (!breaker_is_down(&triage->provider.breaker)) {
        triage->search_until = triage->next_search_at = 0;
    } else if (triage->next_search_at <= now) {
        triage->search_until = now + SEARCH_TIME;
        triage->next_search_at = now + SEARCH_INTERVAL;
        triage->search_left = SEARCH_DEPTH;
    }
}
