#include "accounts/credentials.h"

#include "accounts/credentials_file.h"
#include "base/collections.h"
#include "syntax/text_file.h"

/* SHA256_Init and its kin neither allocate nor look up a provider, as EVP does for each digest. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/crypto.h>
#include <openssl/sha.h>

struct digest {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
};

struct login {
    struct credential credential;
    struct place place;
    bool has_password;
    bool has_key;
    bool unverified;  /* `password` is not known yet */
    const char *hash; /* NULL for a plain password */
    struct digest password;
    struct digest key;
    UT_hash_handle hh;     /* by name */
    UT_hash_handle by_key; /* by the key's digest, so that a look-up's time tells nothing of it */
};

struct credentials {
    struct arena arena;
    struct login *by_name[CREDENTIAL_TYPE_COUNT];
    struct login *by_key;
};

static struct digest digest_of(struct bytes secret)
{
    struct digest digest;
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, secret.data, secret.size);
    SHA256_Final(digest.bytes, &context);
    return digest;
}

static struct login *find_by_name(const struct credentials *credentials, enum credential_type type,
                                  struct bytes name)
{
    struct login *login = NULL;
    if (name.size > 0)
        HASH_FIND(hh, credentials->by_name[type], name.data, (unsigned)name.size, login);
    return login;
}

static struct login *find_by_key(const struct credentials *credentials, struct digest key)
{
    struct login *login;
    HASH_FIND(by_key, credentials->by_key, &key, sizeof(key), login);
    return login;
}

static bool is_restricted(const struct credential *credential)
{
    const struct login_limits *limits = &credential->limits;
    return credential->allowed_ips.count > 0 || credential->accounts.count > 0 ||
           limits->most_rate > 0 || limits->most_queued > 0 || limits->caps_priority;
}

static void replace_earlier(struct credentials *credentials, struct login *earlier,
                            struct place place, struct problems *problems)
{
    if (earlier == NULL)
        return;
    bool restricted = is_restricted(&earlier->credential);
    (restricted ? problems_error : problems_warning)(
        problems, place,
        "this credential replaces the one on line %u, which has the same systemId or apiKey%s",
        earlier->place.line, restricted ? " and whose restrictions would be lost; keep one" : "");
    struct login **names = &credentials->by_name[earlier->credential.type];
    ENSURE(*names != NULL && (credentials->by_key != NULL || !earlier->has_key));
    HASH_DELETE(hh, *names, earlier);
    if (earlier->has_key)
        HASH_DELETE(by_key, credentials->by_key, earlier);
}

static struct login *make_login(struct arena *arena, const struct credential_entry *entry)
{
    struct login *login = ARENA_NEW(arena, struct login, 1);
    *login = (struct login){
        .place = entry->place,
        .has_password = entry->password != NULL || entry->password_hash != NULL,
        .unverified = entry->password_hash != NULL,
        .hash = entry->password_hash,
        .has_key = entry->api_key != NULL && entry->type == CREDENTIAL_HTTP,
        .password = digest_of(bytes_of(entry->password)),
        .key = digest_of(bytes_of(entry->api_key)),
    };
    const uint8_t *key = login->key.bytes;
    const char *name = entry->system_id;
    if (name == NULL)
        name = arena_format(arena, "key-%02x%02x%02x%02x%02x%02x", key[0], key[1], key[2], key[3],
                            key[4], key[5]);
    bool has_account = entry->type == CREDENTIAL_SMPP && entry->account_id != NULL;
    login->credential = (struct credential){
        .type = entry->type,
        .login = bytes_of(name),
        .account = bytes_of(has_account ? entry->account_id : name),
        .accounts = entry->accounts,
        .allowed_ips = entry->allowed_ips,
        .limits = entry->limits,
        .callback_keys = entry->callback_keys,
    };
    return login;
}

static void add(void *context, const struct credential_entry *entry, struct problems *problems)
{
    struct credentials *credentials = context;
    bool http = entry->type == CREDENTIAL_HTTP;
    bool has_password = entry->password != NULL || entry->password_hash != NULL;
    if ((entry->system_id == NULL || !has_password) && !(http && entry->api_key != NULL)) {
        problems_warning(problems, entry->place,
                         "this credential is left out: it needs a systemId and a password%s",
                         http ? ", or an apiKey" : "");
        return;
    }
    if (!http && entry->callback_keys.count > 0)
        problems_warning(problems, entry->place, "callbackSecret has no effect on an SMPP login");
    struct login *login = make_login(&credentials->arena, entry);
    struct bytes name = login->credential.login;
    replace_earlier(credentials, find_by_name(credentials, entry->type, name), entry->place,
                    problems);
    if (login->has_key) {
        replace_earlier(credentials, find_by_key(credentials, login->key), entry->place, problems);
        HASH_ADD(by_key, credentials->by_key, key, sizeof(login->key), login);
    }
    HASH_ADD_KEYPTR(hh, credentials->by_name[entry->type], name.data, (unsigned)name.size, login);
}

static struct credentials *from_text(const char *name, struct bytes text, struct problems *problems)
{
    size_t errors_before = problems->error_count;
    struct credentials *credentials = NEW(struct credentials);
    credentials_file_parse(name, text, &credentials->arena, problems, add, credentials);
    if (problems->error_count == errors_before)
        return credentials;
    credentials_free(credentials);
    return NULL;
}

struct credentials *credentials_load(const char *path, struct problems *problems)
{
    struct arena scratch = {0};
    struct bytes text;
    bool read = text_file_read(path, &scratch, &text, problems);
    struct credentials *credentials = read ? from_text(path, text, problems) : NULL;
    arena_free(&scratch);
    return credentials;
}

struct credentials *credentials_parse(const char *name, struct bytes content,
                                      struct problems *problems)
{
    struct arena scratch = {0};
    struct bytes text;
    bool decoded = text_file_decode(name, content, &scratch, &text, problems);
    struct credentials *credentials = decoded ? from_text(name, text, problems) : NULL;
    arena_free(&scratch);
    return credentials;
}

void credentials_free(struct credentials *credentials)
{
    if (credentials == NULL)
        return;
    for (size_t type = 0; type < CREDENTIAL_TYPE_COUNT; type++)
        HASH_CLEAR(hh, credentials->by_name[type]);
    HASH_CLEAR(by_key, credentials->by_key);
    arena_free(&credentials->arena);
    free(credentials);
}

size_t credentials_count(const struct credentials *credentials, enum credential_type type)
{
    return HASH_COUNT(credentials->by_name[type]);
}

static enum authentication admit(const struct login *login, const struct sockaddr *peer,
                                 const struct credential **credential)
{
    struct cidr_list allowed = login->credential.allowed_ips;
    struct ip_address address;
    if (allowed.count > 0 &&
        !(ip_address_from_socket(peer, &address) && cidr_list_contains(allowed, address)))
        return AUTHENTICATION_ADDRESS_REFUSED;
    *credential = &login->credential;
    return AUTHENTICATION_OK;
}

enum authentication credentials_authenticate(const struct credentials *credentials,
                                             enum credential_type type, struct bytes name,
                                             struct bytes password, const struct sockaddr *peer,
                                             const struct credential **credential)
{
    struct digest offered = digest_of(password);
    const struct login *login = find_by_name(credentials, type, name);
    if (login == NULL && type == CREDENTIAL_HTTP) {
        login = find_by_key(credentials, digest_of(name));
        if (login != NULL && !login->has_password)
            return admit(login, peer, credential);
    }
    if (login == NULL)
        return AUTHENTICATION_UNKNOWN_LOGIN;
    if (login->unverified) {
        /* An address that could never pass is not worth a hash. */
        const struct credential *unproven;
        enum authentication address = admit(login, peer, &unproven);
        return address == AUTHENTICATION_OK ? AUTHENTICATION_UNVERIFIED : address;
    }
    const struct digest *expected = login->has_password ? &login->password : &login->key;
    if (CRYPTO_memcmp(&offered, expected, sizeof(offered)) != 0)
        return AUTHENTICATION_WRONG_PASSWORD;
    return admit(login, peer, credential);
}

enum authentication credentials_authenticate_key(const struct credentials *credentials,
                                                 struct bytes api_key, const struct sockaddr *peer,
                                                 const struct credential **credential)
{
    const struct login *login = find_by_key(credentials, digest_of(api_key));
    return login ? admit(login, peer, credential) : AUTHENTICATION_UNKNOWN_LOGIN;
}

const char *credentials_find_hash(const struct credentials *credentials, enum credential_type type,
                                  struct bytes name)
{
    const struct login *login = find_by_name(credentials, type, name);
    if (login == NULL)
        login = find_by_key(credentials, digest_of(name));
    ENSURE(login != NULL && login->hash != NULL);
    return login->hash;
}

void credentials_learn(struct credentials *credentials, const char *hash, struct bytes password)
{
    for (size_t type = 0; type < CREDENTIAL_TYPE_COUNT; type++) {
        for (struct login *login = credentials->by_name[type]; login; login = login->hh.next) {
            if (login->unverified && strcmp(login->hash, hash) == 0) {
                login->password = digest_of(password);
                login->unverified = false;
            }
        }
    }
}

void credentials_inherit(struct credentials *credentials, const struct credentials *earlier)
{
    for (enum credential_type type = 0; earlier != NULL && type < CREDENTIAL_TYPE_COUNT; type++) {
        for (struct login *login = credentials->by_name[type]; login; login = login->hh.next) {
            const struct login *before = find_by_name(earlier, type, login->credential.login);
            if (login->unverified && before != NULL &&
                bytes_is(bytes_of(before->hash), login->hash)) {
                login->password = before->password;
                login->unverified = before->unverified;
            }
        }
    }
}

const struct credential *credentials_find(const struct credentials *credentials,
                                          enum credential_type type, struct bytes login)
{
    const struct login *found = find_by_name(credentials, type, login);
    return found ? &found->credential : NULL;
}

bool credential_allows_account(const struct credential *credential, struct bytes account)
{
    return credential->accounts.count == 0 || bytes_equal(account, credential->account) ||
           string_list_contains(credential->accounts, account);
}
