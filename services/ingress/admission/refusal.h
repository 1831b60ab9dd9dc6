/* Why a message was not admitted, in terms that each dialect turns into a status of its own. */
#pragma once

#include "protocol/protocol.h"

enum refusal_cause {
    REFUSAL_NONE,
    REFUSAL_SOURCE,      /* the sender's address */
    REFUSAL_DESTINATION, /* the recipient's address */
    REFUSAL_BODY,        /* empty, malformed, or too many parts */
    REFUSAL_SCHEDULE,    /* the time to send */
    REFUSAL_VALIDITY,    /* the time to give up */
    REFUSAL_PRIORITY,
    REFUSAL_CALLBACK,         /* the URL for receipts */
    REFUSAL_CALLBACK_ADDRESS, /* where that URL leads */
    REFUSAL_MALFORMED,        /* any other field */
    REFUSAL_ACCOUNT,          /* the login may not send for that account */
    REFUSAL_RATE,             /* the login is over its rate limit */
    REFUSAL_FULL,             /* the store, the login's share of it, or our own queue */
    REFUSAL_UNAVAILABLE,      /* the store is down, does not answer or is stopping, or we are */
    REFUSAL_CAUSE_COUNT,
};

struct refusal {
    enum refusal_cause cause;
    char text[256]; /* for the client; it holds no text and no address */
    int64_t wait;   /* before it is worth trying again; 0 if that is not known */
};

void refusal_set(struct refusal *refusal, enum refusal_cause cause, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* refusal_set as an expression that is false. */
#define REFUSE(refusal, ...) (refusal_set(refusal, __VA_ARGS__), false)

const struct refusal *refusal_copy(struct arena *arena, const struct refusal *refusal);

/* For a result of Admit that is not OK. */
void refusal_from_store(struct refusal *refusal, enum rpc_result result, struct bytes reason);

unsigned refusal_http_status(enum refusal_cause cause);

/* One lower-case word, as in metric labels. */
const char *refusal_cause_name(enum refusal_cause cause);
