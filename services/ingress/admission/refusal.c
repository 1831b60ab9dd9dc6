#include "ingress/admission/refusal.h"

#include <stdarg.h>
#include <stdio.h>

void refusal_set(struct refusal *refusal, enum refusal_cause cause, const char *format, ...)
{
    refusal->cause = cause;
    refusal->wait = 0;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(refusal->text, sizeof(refusal->text), format, arguments);
    va_end(arguments);
}

const struct refusal *refusal_copy(struct arena *arena, const struct refusal *refusal)
{
    return memcpy(ARENA_NEW(arena, struct refusal, 1), refusal, sizeof(*refusal));
}

void refusal_from_store(struct refusal *refusal, enum rpc_result result, struct bytes reason)
{
    enum refusal_cause cause = REFUSAL_UNAVAILABLE;
    if (result == RPC_RESULT_CAPACITY)
        cause = REFUSAL_FULL;
    else if (result == RPC_RESULT_INVALID)
        cause = REFUSAL_MALFORMED;
    refusal_set(refusal, cause, "The message was not stored: %.*s", BYTES_ARGUMENTS(reason));
}

unsigned refusal_http_status(enum refusal_cause cause)
{
    if (cause == REFUSAL_RATE)
        return 429;
    if (cause == REFUSAL_FULL || cause == REFUSAL_UNAVAILABLE)
        return 503;
    return cause == REFUSAL_ACCOUNT ? 403 : 400;
}

const char *refusal_cause_name(enum refusal_cause cause)
{
    static const char *const names[REFUSAL_CAUSE_COUNT] = {
        [REFUSAL_NONE] = "none",
        [REFUSAL_SOURCE] = "source",
        [REFUSAL_DESTINATION] = "destination",
        [REFUSAL_BODY] = "body",
        [REFUSAL_SCHEDULE] = "schedule",
        [REFUSAL_VALIDITY] = "validity",
        [REFUSAL_PRIORITY] = "priority",
        [REFUSAL_CALLBACK] = "callback",
        [REFUSAL_CALLBACK_ADDRESS] = "callback_address",
        [REFUSAL_MALFORMED] = "malformed",
        [REFUSAL_ACCOUNT] = "account",
        [REFUSAL_RATE] = "rate",
        [REFUSAL_FULL] = "full",
        [REFUSAL_UNAVAILABLE] = "unavailable",
    };
    return names[cause];
}
