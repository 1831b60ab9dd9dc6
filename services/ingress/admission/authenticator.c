#include "ingress/admission/authenticator.h"

#include "accounts/password.h"
#include "base/clock.h"
#include "base/collections.h"

#include <openssl/crypto.h>

enum {
    MOST_CHECKS = 256,
    MOST_CHECKS_PER_PEER = 32,
    MOST_GUESSES = 4, /* of one peer, at one hash */
};

/* There is at most one for each connection. */
struct waiter {
    struct waiter *prev, *next;
    struct login_attempt attempt;
    char *name;
    struct sockaddr_storage peer;
};

/* One password against one hash. */
struct check {
    struct check *prev, *next;
    struct authenticator *authenticator; /* NULL once it is destroyed */
    struct ip_address peer;              /* that asked first */
    struct waiter *waiters;

    uv_work_t work; /* the worker reads the next two and writes the third */
    char *hash;
    struct bytes password;
    bool matches;
};

struct authenticator {
    uv_loop_t *loop;
    struct credentials **credentials;
    struct check *checks; /* the worker has the first */
    int64_t first_began_at;
    int64_t last_took;
};

struct authenticator *authenticator_create(uv_loop_t *loop, struct credentials **credentials)
{
    struct authenticator *authenticator = NEW(struct authenticator);
    *authenticator = (struct authenticator){.loop = loop, .credentials = credentials};
    return authenticator;
}

static void free_waiter(struct waiter *waiter)
{
    free(waiter->name);
    free(waiter);
}

static void free_check(struct check *check)
{
    struct waiter *waiter, *following;
    DL_FOREACH_SAFE(check->waiters, waiter, following)
        free_waiter(waiter);
    OPENSSL_cleanse((void *)check->password.data, check->password.size);
    free((void *)check->password.data);
    free(check->hash);
    free(check);
}

void authenticator_destroy(struct authenticator *authenticator)
{
    if (authenticator == NULL)
        return;
    struct check *check, *following;
    DL_FOREACH_SAFE(authenticator->checks, check, following) {
        if (check == authenticator->checks)
            check->authenticator = NULL;
        else
            free_check(check);
    }
    free(authenticator);
}

static void compute(uv_work_t *work)
{
    struct check *check = CONTAINER_OF(work, struct check, work);
    check->matches = password_hash_matches(check->hash, check->password);
}

static void on_computed(uv_work_t *work, int status);

static void start_first(struct authenticator *authenticator)
{
    struct check *first = authenticator->checks;
    authenticator->first_began_at = clock_monotonic();
    if (first != NULL)
        ENSURE(uv_queue_work(authenticator->loop, &first->work, compute, on_computed) == 0);
}

static void on_computed(uv_work_t *work, int status)
{
    (void)status;
    struct check *check = CONTAINER_OF(work, struct check, work);
    struct authenticator *authenticator = check->authenticator;
    if (authenticator != NULL) {
        DL_DELETE(authenticator->checks, check);
        authenticator->last_took = clock_monotonic() - authenticator->first_began_at;
        start_first(authenticator);
        if (check->matches)
            credentials_learn(*authenticator->credentials, check->hash, check->password);

        /* A match is judged again, as a reload may have changed the login meanwhile. */
        struct waiter *waiter;
        DL_FOREACH(check->waiters, waiter) {
            if (check->matches)
                authenticator_check(authenticator, &waiter->attempt);
            else
                waiter->attempt.done(waiter->attempt.context, AUTHENTICATION_WRONG_PASSWORD, NULL);
        }
    }
    free_check(check);
}

/* The check that will decide the attempt, or NULL if there is no room for it. */
static struct check *obtain_check(struct authenticator *authenticator, const char *hash,
                                  const struct login_attempt *attempt)
{
    struct ip_address peer;
    if (!ip_address_from_socket(attempt->peer, &peer))
        peer = (struct ip_address){0};

    size_t count = 0, of_peer = 0, guesses = 0;
    struct check *check;
    DL_FOREACH(authenticator->checks, check) {
        bool same_hash = strcmp(check->hash, hash) == 0;
        bool same_peer = memcmp(&check->peer, &peer, sizeof(peer)) == 0;
        if (same_hash && check->password.size == attempt->password.size &&
            CRYPTO_memcmp(check->password.data, attempt->password.data, check->password.size) == 0)
            return check;
        count++;
        of_peer += same_peer;
        guesses += same_peer && same_hash;
    }
    if (count >= MOST_CHECKS || of_peer >= MOST_CHECKS_PER_PEER || guesses >= MOST_GUESSES)
        return NULL;

    check = NEW(struct check);
    check->authenticator = authenticator;
    check->peer = peer;
    check->hash = string_copy(hash);
    check->password = bytes_at(bytes_to_string(attempt->password), attempt->password.size);
    DL_APPEND(authenticator->checks, check);
    if (count == 0)
        start_first(authenticator);
    return check;
}

static void add_waiter(struct check *check, const struct login_attempt *attempt)
{
    struct waiter *waiter = NEW(struct waiter);
    waiter->name = bytes_to_string(attempt->name);
    waiter->attempt = *attempt;
    waiter->attempt.name.data = (const uint8_t *)waiter->name;
    waiter->attempt.password = check->password;
    if (attempt->peer != NULL) {
        bool long_form = attempt->peer->sa_family == AF_INET6;
        waiter->attempt.peer =
            memcpy(&waiter->peer, attempt->peer,
                   long_form ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in));
    }
    DL_APPEND(check->waiters, waiter);
}

void authenticator_check(struct authenticator *authenticator, const struct login_attempt *attempt)
{
    const struct credentials *credentials = *authenticator->credentials;
    const struct credential *credential = NULL;
    enum authentication result = credentials_authenticate(
        credentials, attempt->type, attempt->name, attempt->password, attempt->peer, &credential);
    struct check *check = NULL;
    if (result == AUTHENTICATION_UNVERIFIED) {
        const char *hash = credentials_find_hash(credentials, attempt->type, attempt->name);
        check = obtain_check(authenticator, hash, attempt);
    }
    if (check != NULL)
        add_waiter(check, attempt);
    else
        attempt->done(attempt->context, result, credential);
}

enum authentication authenticator_check_key(const struct authenticator *authenticator,
                                            struct bytes key, const struct sockaddr *peer,
                                            const struct credential **credential)
{
    return credentials_authenticate_key(*authenticator->credentials, key, peer, credential);
}

int64_t authenticator_wait(const struct authenticator *authenticator)
{
    const struct check *check;
    int64_t count;
    DL_COUNT(authenticator->checks, check, count);
    return count * authenticator->last_took;
}

void authenticator_forget(struct authenticator *authenticator, const void *context)
{
    struct check *check;
    DL_FOREACH(authenticator->checks, check) {
        struct waiter *waiter;
        DL_SEARCH_SCALAR(check->waiters, waiter, attempt.context, context);
        if (waiter != NULL) {
            DL_DELETE(check->waiters, waiter);
            free_waiter(waiter);
        }
    }
}
