#include "ingress/sender.h"

#include "base/clock.h"
#include "ingress/share.h"

enum {
    WAIT_DIVISOR = 4, /* of the time for which a sender has been refused */
    LONGEST_ADVISED_WAIT = 30 * SECOND,
    RUN_SLACK = 10 * SECOND, /* a refusal this long after the advised time begins a new run */
};

/* Well below the calls that the store keeps in hand, so that admissions always find room. */
static const struct share_bound lookup_bound = {.shared = 4096, .assured = 16};

static void free_sender(struct sender *sender)
{
    free(sender->login);
    free(sender);
}

void senders_free(struct senders *senders)
{
    for (size_t type = 0; type < CREDENTIAL_TYPE_COUNT; type++)
        HASH_RELEASE(senders->by_login[type], free_sender);
}

struct sender *senders_obtain(struct senders *senders, const struct credential *credential)
{
    struct sender **table = &senders->by_login[credential->type];
    struct bytes login = credential->login;
    struct sender *sender;
    HASH_FIND(hh, *table, login.data, (unsigned)login.size, sender);
    if (sender == NULL) {
        sender = NEW(struct sender);
        sender->all = senders;
        sender->login = bytes_to_string(login);
        HASH_ADD_KEYPTR(hh, *table, sender->login, (unsigned)login.size, sender);
    }
    return sender;
}

bool sender_take_rate(struct sender *sender, double rate, size_t count, int64_t now,
                      struct refusal *refusal)
{
    if (bucket_take(&sender->bucket, rate, count, now))
        return true;
    refusal_set(refusal, REFUSAL_RATE, "This login is over its limit of %g messages a second",
                rate);
    double tolerated = MAX(MAX(rate, 1) - (double)count, 0);
    double wait = (sender->bucket.spent - tolerated) * (double)SECOND / rate;
    int64_t whole = (int64_t)MIN(wait, (double)(366 * DAY));
    refusal->wait = whole + ((double)whole < wait);
    return false;
}

bool sender_begin_lookup(struct sender *sender)
{
    if (!share_allows(lookup_bound, sender->lookups, sender->all->lookups))
        return false;
    sender->lookups++;
    sender->all->lookups++;
    return true;
}

void sender_end_lookup(struct sender *sender)
{
    sender->lookups--;
    sender->all->lookups--;
}

int64_t sender_advise_wait(struct sender *sender, int64_t now)
{
    if (now >= sender->refused_until)
        sender->refused_since = now;
    int64_t wait = (now - sender->refused_since) / WAIT_DIVISOR;
    wait = MIN(MAX(wait, SECOND), LONGEST_ADVISED_WAIT);
    sender->refused_until = now + wait + RUN_SLACK;
    return wait;
}

void sender_note_served(struct sender *sender)
{
    sender->refused_until = 0;
}
