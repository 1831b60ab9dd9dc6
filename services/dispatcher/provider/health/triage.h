/*
 * Whose trouble it is when a provider does not accept a part: the message's, its recipient's, its
 * sender's or the provider's. It knows no protocol and does no I/O; times are monotonic.
 *
 * The last three each have a breaker, and the narrowest explanation wins. Only a message's first
 * failure is held against its recipient, and only a recipient's first against the sender and the
 * provider. A sender is held back only if other senders succeed meanwhile.
 */
#pragma once

#include "health/jam.h"
#include "health/reputations.h"

enum scope {
    SCOPE_RECIPIENT,
    SCOPE_SENDER,
    SCOPE_PROVIDER,
    SCOPE_COUNT
};

/* A message, as triage sees it. */
struct standing {
    uint64_t message, recipient, sender, login; /* keys of reputations */
    uint8_t priority;
    bool known;               /* it has failed before */
    uint64_t failed;          /* the serial of its last part that failed since it was claimed */
    uint32_t overtaken;       /* as for a reputation */
    bool struck[SCOPE_COUNT]; /* by its being refused for congestion */
};

/* One sending of one part. */
struct flight {
    uint64_t serial;
    int64_t sent_at;
    bool stalled;
};

enum trouble {
    TROUBLE_ERROR,
    TROUBLE_CONGESTION,
    TROUBLE_CLOSE, /* the connection closed, and nothing else was in flight on it */
};

enum blame {
    BLAME_MESSAGE,  /* as far as is known */
    BLAME_PAUSE,    /* a breaker has just opened, and does the waiting */
    BLAME_OUTAGE,   /* nothing succeeds */
    BLAME_HOPELESS, /* likewise, and for longer than `give_up_after` */
};

/* The owner zeroes it and may set the first two fields at any time. */
struct triage {
    int64_t give_up_after; /* the trouble that sends messages back to the router; 0: none does */
    bool crowded;          /* the window is full, if stalled parts are counted */

    struct reputation provider;
    struct reputations reputations;
    struct jam jam;
    uint64_t serial;                      /* of the last part sent */
    uint64_t last_recipient, last_sender; /* of the last part accepted */
    double answer_time;                   /* a moving average */
    int64_t flaky_until;  /* until then, a closed connection is no message's fault */
    int64_t search_until; /* see triage_is_searching */
    int64_t next_search_at;
    uint32_t search_left;
};

void triage_free(struct triage *triage);

struct standing standing_of(const struct envelope *envelope, bool known);

/* What happens. Each flight ends in triage_accepted, triage_failed or triage_landed. */

struct flight triage_sent(struct triage *triage, const struct standing *standing, int64_t now);
void triage_accepted(struct triage *triage, struct standing *standing, struct flight flight,
                     int64_t now);
/* `counts` tells whether trouble of this kind uses up a message's tries. */
enum blame triage_failed(struct triage *triage, struct standing *standing, struct flight flight,
                         enum trouble trouble, bool counts, int64_t now);
/* For an end that says nothing of anyone else, such as a rejection. */
void triage_landed(struct triage *triage, const struct standing *standing, struct flight flight);

/* After this long without an answer, a flight has stalled. Tell it once, with triage_stalled. */
int64_t triage_stall_time(const struct triage *triage);
void triage_stalled(struct triage *triage, const struct standing *standing, struct flight flight,
                    int64_t now);

/* The message was in flight when a connection closed. It may be one of many. */
void triage_suspect(struct triage *triage, const struct standing *standing, int64_t now);
/* Whether a suspect went on closing connections while other messages were accepted. */
bool triage_is_culprit(const struct triage *triage, const struct standing *standing);
/* A suspect was accepted. If a connection closed on it alone, closes prove nothing for now. */
void triage_acquit(struct triage *triage, const struct standing *standing, int64_t now);

/* What follows for sending. */

struct hold {
    int64_t until; /* when its recipient and its sender allow it to go; may be past */
    bool lasting;  /* their trouble has lasted, so it should wait in the store */
    bool alone;    /* it may close the connection */
};

struct hold triage_hold(const struct triage *triage, const struct standing *standing, int64_t now);

/* Whether the provider has accepted a part that was sent after this one. */
bool triage_was_overtaken(const struct triage *triage, uint64_t serial);

/* How likely a message is to be answered in a jam, from the best to the worst. */
enum prospect {
    PROSPECT_CLEAR,      /* nothing of its sender's has stalled, and its login is being answered */
    PROSPECT_RECOVERED,  /* its sender has had an answer since it last stalled */
    PROSPECT_NEW_SENDER, /* its login is not being answered, but its `from` is untried */
    PROSPECT_POOR,       /* only its recipient is untried */
    PROSPECT_BAD,        /* its recipient has stalled too */
    PROSPECT_NONE,       /* its recipient is held back, or its sender is for refusals */
};

enum prospect triage_prospect(const struct triage *triage, const struct standing *standing,
                              int64_t now);

/* How much it has in common with what has failed: 0 for nothing. */
unsigned triage_suspicion(const struct triage *triage, const struct standing *standing);

struct deferral {
    int64_t until;
    bool reroute;
};

/* For a message that is held back and is to wait in the store. */
struct deferral triage_defer(struct triage *triage, const struct standing *standing, int64_t now);

/*
 * A provider that seems down may only have a long run of bad messages at the head of its queue. So
 * now and then the queue is searched: many messages are claimed, and all but two are deferred.
 */
bool triage_is_searching(const struct triage *triage, int64_t now);

/* Forgets old trouble, and begins a search that is due. */
void triage_advance(struct triage *triage, int64_t now);
