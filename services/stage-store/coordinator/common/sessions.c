#include "common/sessions.h"

static void session_free(struct session *session)
{
    free(session->holder);
    free(session->provider_name);
    free(session);
}

void sessions_free(struct step *step)
{
    HASH_RELEASE(step->sessions, session_free);
}

struct session *session_find(const struct step *step, uint64_t id)
{
    struct session *session;
    HASH_FIND(hh, step->sessions, &id, sizeof(id), session);
    return session;
}

struct session *session_named_by(const struct step *step, struct call *call, uint64_t id)
{
    struct session *session = session_find(step, id);
    if (session == NULL)
        error_set(&call->failure, ERROR_CONFLICT, "the session has ended; attach again");
    return session;
}

struct session *session_of_call(struct step *step, struct call *call, uint64_t id,
                                enum rpc_role role)
{
    struct session *session = session_named_by(step, call, id);
    if (session == NULL || session->role == role)
        return session;
    error_set(&call->failure, ERROR_INVALID, "the session's role does not allow %s",
              rpc_method_describe(call->method)->name);
    return NULL;
}

void sessions_extend(struct step *step, int64_t duration)
{
    for (struct session *session = step->sessions; session; session = session->hh.next)
        session->lapses_at += duration;
}

void session_discard(struct step *step, struct session *session)
{
    HASH_DISCARD(step->sessions, session, session_free);
}
