#include "ingress/rate_limit.h"

#include "base/bucket.h"
#include "base/collections.h"

/* There is at most one for each login that was ever configured. */
struct login_pace {
    char *login;
    struct bucket bucket;
    UT_hash_handle hh;
};

static void free_pace(struct login_pace *pace)
{
    free(pace->login);
    free(pace);
}

void rate_limits_free(struct rate_limits *limits)
{
    for (size_t type = 0; type < CREDENTIAL_TYPE_COUNT; type++)
        HASH_RELEASE(limits->paces[type], free_pace);
}

bool rate_limits_take(struct rate_limits *limits, const struct credential *credential, size_t count,
                      int64_t now)
{
    if (credential->limits.most_rate <= 0)
        return true;

    struct bytes login = credential->login;
    struct login_pace *pace;
    HASH_FIND(hh, limits->paces[credential->type], login.data, (unsigned)login.size, pace);
    if (pace == NULL) {
        pace = NEW(struct login_pace);
        pace->login = bytes_to_string(login);
        HASH_ADD_KEYPTR(hh, limits->paces[credential->type], pace->login, (unsigned)login.size,
                        pace);
    }
    return bucket_take(&pace->bucket, credential->limits.most_rate, count, now);
}
