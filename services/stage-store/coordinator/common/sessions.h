/* Sessions: who holds claims, and for how long. proto/sendium.proto describes their life. */
#pragma once

#include "common/step.h"

struct provider;

struct session {
    uint64_t id;
    enum rpc_role role;
    char *holder;
    char *provider_name;
    struct provider *provider; /* that it leases, for RPC_ROLE_PROVIDER */
    uint32_t peer;
    int64_t lapses_at; /* on the monotonic clock */
    uint64_t renewals;
    UT_hash_handle hh;
};

/* The session that a call names. NULL, with the call failed, if it has ended or has another role.
 */
struct session *session_of_call(struct step *step, struct call *call, uint64_t id,
                                enum rpc_role role);

/* Gives every session more time, because the store itself was not listening. */
void sessions_extend(struct step *step, int64_t duration);
void sessions_free(struct step *step);
void session_discard(struct step *step, struct session *session);
struct session *session_find(const struct step *step, uint64_t id);
struct session *session_named_by(const struct step *step, struct call *call, uint64_t id);
