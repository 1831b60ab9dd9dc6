/*
 * How much each provider holds of something that all of them share, so that a flood from one is at
 * its own cost. It is not stored: what an earlier epoch left is nobody's. A zeroed struct is empty.
 */
#pragma once

#include "base/collections.h"
#include "message/envelope.h"

struct holding {
    int64_t amount;
    struct message_id cursor; /* for its user */
    UT_hash_handle hh;
    char provider[];
};

struct holdings {
    struct holding *by_provider;
    int64_t total;
};

/* Leaves it empty. */
void holdings_free(struct holdings *holdings);

struct holding *holdings_obtain(struct holdings *holdings, struct bytes provider);

/* A holding never falls below zero. */
void holdings_add(struct holdings *holdings, struct holding *holding, int64_t amount);

/* NULL if there is none. */
struct holding *holdings_largest(const struct holdings *holdings);
