/*
 * Checks who a client is, for every dialect, without ever hashing on the loop.
 *
 * Nearly every attempt is decided at once. Only a login with a passwordHash, until its password has
 * first been given, waits: for one worker thread, in a bounded queue of which no address can take
 * much. Attempts with the same password share one place in it.
 */
#pragma once

#include "accounts/credentials.h"

#include <uv.h>

/* What a client is told for AUTHENTICATION_UNVERIFIED. */
#define AUTHENTICATOR_BUSY "Too many passwords wait to be checked"

struct authenticator;

struct login_attempt {
    enum credential_type type;
    struct bytes name;
    struct bytes password;
    const struct sockaddr *peer; /* NULL if it is not known */

    /*
     * `credential` is set for AUTHENTICATION_OK, and is valid during the call.
     * AUTHENTICATION_UNVERIFIED means that the queue is full: the client should try again.
     */
    void (*done)(void *context, enum authentication result, const struct credential *credential);
    void *context;
};

/* `*credentials` are those in force, which a reload may replace at any time. */
struct authenticator *authenticator_create(uv_loop_t *loop, struct credentials **credentials);

/* Drops what waits, without results. Takes NULL. */
void authenticator_destroy(struct authenticator *authenticator);

/* Calls `done` once, before it returns or later from the loop. It copies what it must keep. */
void authenticator_check(struct authenticator *authenticator, const struct login_attempt *attempt);

/* An API key is never hashed slowly, so this is decided at once. */
enum authentication authenticator_check_key(const struct authenticator *authenticator,
                                            struct bytes key, const struct sockaddr *peer,
                                            const struct credential **credential);

/* How long the checks that wait now will take, by the time that the last one took. */
int64_t authenticator_wait(const struct authenticator *authenticator);

/* The client has left: no result is given to `context`. */
void authenticator_forget(struct authenticator *authenticator, const void *context);
