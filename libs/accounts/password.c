#include "accounts/password.h"

#include "base/memory.h"

#include <crypt.h>
#include <errno.h>
#include <openssl/crypto.h>

_Static_assert(sizeof(struct password_hash) >= CRYPT_OUTPUT_SIZE, "a hash must fit");

/* crypt takes a C string, so it would not see what follows a NUL. */
static bool is_hashable(struct bytes password)
{
    return password.size > 0 && password.size < CRYPT_MAX_PASSPHRASE_SIZE &&
           memchr(password.data, '\0', password.size) == NULL;
}

static bool compute(struct bytes password, const char *setting, struct password_hash *hash)
{
    struct crypt_data *work = NEW(struct crypt_data);
    memcpy(work->input, password.data, password.size);
    bool computed = crypt_rn(work->input, setting, work, sizeof(*work)) != NULL;
    memcpy(hash->text, work->output, sizeof(work->output));
    OPENSSL_cleanse(work, sizeof(*work));
    free(work);
    return computed;
}

bool password_hash_make(struct bytes password, struct password_hash *hash, struct error *error)
{
    if (!is_hashable(password))
        return FAIL(error, ERROR_INVALID, "a password must have 1 to %d bytes, and no NUL",
                    CRYPT_MAX_PASSPHRASE_SIZE - 1);
    char setting[CRYPT_GENSALT_OUTPUT_SIZE];
    if (crypt_gensalt_rn(NULL, 0, NULL, 0, setting, sizeof(setting)) == NULL ||
        !compute(password, setting, hash))
        return FAIL(error, ERROR_UNAVAILABLE, "cannot hash the password: %s", strerror(errno));
    return true;
}

bool password_hash_is_usable(const char *hash)
{
    static const struct {
        const char *prefix;
        size_t last_field_size;
    } methods[] = {
        {"$y$", 43},  {"$7$", 43}, {"$2a$", 53}, {"$2b$", 53},
        {"$2y$", 53}, {"$5$", 43}, {"$6$", 86},
    };
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (bytes_starts_with(bytes_of(hash), bytes_of(methods[i].prefix)))
            return strlen(strrchr(hash, '$') + 1) == methods[i].last_field_size &&
                   crypt_checksalt(hash) != CRYPT_SALT_INVALID;
    }
    return false;
}

bool password_hash_matches(const char *hash, struct bytes password)
{
    struct password_hash computed;
    return is_hashable(password) && compute(password, hash, &computed) &&
           strlen(computed.text) == strlen(hash) &&
           CRYPTO_memcmp(computed.text, hash, strlen(hash)) == 0;
}
