/*
 * Whether there is room for more: the bounds that all parties share, and each party's share of
 * them. common/shares.h has the rule.
 */
#pragma once

#include "stages/stages.h"

/* What one more message or outbox item would take. */
struct demand {
    bool is_message;
    bool has_own_limit; /* the operator has said how many messages this login may queue */
    int64_t places;     /* in the receipt store */
    int64_t bytes;
};

/* Whether routed work is too full for routers to be given more. */
bool routers_wait_for_room(const struct stages *stages);

/* ERROR_CAPACITY if a bound is reached, or the party's share of it. No party holds nothing. */
MUST_CHECK bool shares_allow(struct stages *stages, const struct party *party, struct demand demand,
                             struct error *error);

/* How much room must be left for this many more bytes to be allowed, whoever asks. */
int64_t shares_room_for(const struct stages *stages, int64_t bytes);

/* Whether a party that holds nothing could have an ordinary message admitted. */
MUST_CHECK bool shares_are_open(struct stages *stages, struct error *error);

/* Adds the parties that are refused while others are not. */
void shares_describe(struct stages *stages, struct arena *arena,
                     struct rpc_describe_response *description);

/* What is neither taken nor promised. It may be negative. */
int64_t room_left(struct stages *stages);
