/*
 * credentials.yml: who may send. HTTP and SMPP logins are separate name spaces.
 *
 * A loaded set owns its credentials; a reload makes a new one. Secrets are compared as digests, in
 * constant time. Nothing here computes a passwordHash: the caller does, and the set then learns the
 * digest of the password that matched. That is the only way in which a set changes.
 */
#pragma once

#include "accounts/callback_secret.h"
#include "syntax/cidr.h"
#include "syntax/problems.h"
#include "syntax/values.h"

enum credential_type {
    CREDENTIAL_HTTP,
    CREDENTIAL_SMPP,
    CREDENTIAL_TYPE_COUNT,
};

/* A zeroed struct limits nothing. */
struct login_limits {
    double most_rate;     /* maxRate: SMS a second; each part counts */
    uint64_t most_queued; /* maxQueued: unfinished messages in the store */
    bool caps_priority;
    uint8_t highest_priority; /* maxPriority */
};

struct credential {
    enum credential_type type;
    struct bytes login;           /* systemId, or a name derived from the apiKey; never a secret */
    struct bytes account;         /* the default owner_id: on SMPP accountId, else the login */
    struct string_list accounts;  /* those that a request may name; empty: any */
    struct cidr_list allowed_ips; /* empty: any */
    struct login_limits limits;
    struct callback_keys callback_keys; /* secrets; each signs its JSON callbacks */
};

/* In the order in which they are checked. */
enum authentication {
    AUTHENTICATION_OK,
    AUTHENTICATION_UNKNOWN_LOGIN,
    AUTHENTICATION_WRONG_PASSWORD,
    AUTHENTICATION_ADDRESS_REFUSED,
    AUTHENTICATION_UNVERIFIED, /* only the login's passwordHash can tell */
};

struct credentials;

/* Both return NULL if they added an error to `problems`. */
MUST_CHECK struct credentials *credentials_load(const char *path, struct problems *problems);
MUST_CHECK struct credentials *credentials_parse(const char *name, struct bytes content,
                                                 struct problems *problems);

/* Takes NULL too. */
void credentials_free(struct credentials *credentials);

size_t credentials_count(const struct credentials *credentials, enum credential_type type);

/*
 * Checks a name and password from `peer`, and sets `credential` if they pass. On HTTP an apiKey may
 * stand for the name; if its entry has no password, the key alone is the secret.
 */
MUST_CHECK enum authentication credentials_authenticate(const struct credentials *credentials,
                                                        enum credential_type type,
                                                        struct bytes name, struct bytes password,
                                                        const struct sockaddr *peer,
                                                        const struct credential **credential);

/* The same for an HTTP bearer token, which is an apiKey. */
MUST_CHECK enum authentication credentials_authenticate_key(const struct credentials *credentials,
                                                            struct bytes api_key,
                                                            const struct sockaddr *peer,
                                                            const struct credential **credential);

/* The passwordHash for which credentials_authenticate gave AUTHENTICATION_UNVERIFIED. */
const char *credentials_find_hash(const struct credentials *credentials, enum credential_type type,
                                  struct bytes name);

/* `password` has been found to match `hash`. */
void credentials_learn(struct credentials *credentials, const char *hash, struct bytes password);

/* Keeps what an earlier set, or NULL, had learnt about the hashes that have not changed. */
void credentials_inherit(struct credentials *credentials, const struct credentials *earlier);

/* The credential of a login that has authenticated before, or NULL if it is gone. */
const struct credential *credentials_find(const struct credentials *credentials,
                                          enum credential_type type, struct bytes login);

/* Whether a request of this login may set owner_id to `account`. */
bool credential_allows_account(const struct credential *credential, struct bytes account);
