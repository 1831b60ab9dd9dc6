#include "ingress/admission/login_state.h"

#include "base/clock.h"
#include "ingress/admission/share.h"

enum {
    WAIT_DIVISOR = 4, /* of the time for which a login has been refused */
    LONGEST_ADVISED_WAIT = 30 * SECOND,
    RUN_SLACK = 10 * SECOND, /* a refusal this long after the advised time begins a new run */
};

/* Well below the calls that the store keeps in hand, so that admissions always find room. */
static const struct share_bound lookup_bound = {.shared = 4096, .assured = 16};

static void free_login(struct login_state *login)
{
    free(login->name);
    free(login);
}

void login_states_free(struct login_states *logins)
{
    for (size_t type = 0; type < CREDENTIAL_TYPE_COUNT; type++)
        HASH_RELEASE(logins->by_login[type], free_login);
}

struct login_state *login_states_obtain(struct login_states *logins,
                                        const struct credential *credential)
{
    struct login_state **table = &logins->by_login[credential->type];
    struct bytes name = credential->login;
    struct login_state *login;
    HASH_FIND(hh, *table, name.data, (unsigned)name.size, login);
    if (login == NULL) {
        login = NEW(struct login_state);
        login->all = logins;
        login->name = bytes_to_string(name);
        HASH_ADD_KEYPTR(hh, *table, login->name, (unsigned)name.size, login);
    }
    return login;
}

bool login_state_take_rate(struct login_state *login, double rate, size_t count, int64_t now,
                           struct refusal *refusal)
{
    if (bucket_take(&login->bucket, rate, count, now))
        return true;
    refusal_set(refusal, REFUSAL_RATE, "This login is over its limit of %g messages a second",
                rate);
    double tolerated = MAX(MAX(rate, 1) - (double)count, 0);
    double wait = (login->bucket.spent - tolerated) * (double)SECOND / rate;
    int64_t whole = (int64_t)MIN(wait, (double)(366 * DAY));
    refusal->wait = whole + ((double)whole < wait);
    return false;
}

bool login_state_begin_lookup(struct login_state *login)
{
    if (!share_allows(lookup_bound, login->lookups, login->all->lookups))
        return false;
    login->lookups++;
    login->all->lookups++;
    return true;
}

void login_state_end_lookup(struct login_state *login)
{
    login->lookups--;
    login->all->lookups--;
}

int64_t login_state_advise_wait(struct login_state *login, int64_t now)
{
    if (now >= login->refused_until)
        login->refused_since = now;
    int64_t wait = (now - login->refused_since) / WAIT_DIVISOR;
    wait = MIN(MAX(wait, SECOND), LONGEST_ADVISED_WAIT);
    login->refused_until = now + wait + RUN_SLACK;
    return wait;
}

void login_state_note_served(struct login_state *login)
{
    login->refused_until = 0;
}
