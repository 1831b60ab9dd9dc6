/*
 * The endpoints of the outbox. Each is one lane, and holds the items of one party: a login or a
 * provider, named as in shares.h. So an endpoint that is dead delays no other party's items. The
 * names are stored:
 *
 *   web:SCHEME:HOST/PARTY   an HTTP login's receipts for one web server
 *   web/PARTY               those for its further servers, while it has too many endpoints
 *   binds/PARTY             an SMPP login's receipts
 *   inbound/PARTY           a provider's inbound messages, wherever the configuration sends them
 *   assembling/PARTY        its messages that lack parts, due at their deadline
 *   parts/PARTY             the later parts of those
 *   exhausted/PARTY         what is out of attempts, and kept for a replay
 *
 * The first release stored "url:...", "smpp:LOGIN", "assembling" and "exhausted". These have no
 * owner, and are only ever emptied.
 */
#pragma once

#include "common/lane.h"
#include "receipts/outbox/claims.h"

enum endpoint_use {
    USE_WEB,
    USE_BINDS,
    USE_INBOUND,
    USE_ASSEMBLING,
    USE_PARTS,
    USE_EXHAUSTED,
    USE_FORMER, /* "url:..." and "smpp:LOGIN" */
    USE_COUNT,
};

/* How the last attempt at an endpoint ended. It is not stored. */
enum endpoint_health {
    ENDPOINT_UNTRIED,
    ENDPOINT_ANSWERING,
    ENDPOINT_FAILING,
};

/* What the endpoints of one party have between them. */
struct endpoint_owner {
    struct bytes party;
    size_t endpoints;
    size_t claimed;
    UT_hash_handle hh;
};

struct outbox_endpoint {
    struct bytes name;
    enum endpoint_use use;
    struct endpoint_owner *owner; /* NULL if the first release stored it */
    struct lane lane;
    struct tally depth;

    size_t claimed;
    size_t streak; /* of calls that succeeded */
    enum endpoint_health health;
    bool hurried;          /* its URL is new, so what was put off is to be made due */
    int64_t waiting_since; /* the due time up to which it has caught up; 0 until that is known */
    int64_t wanted_at;     /* monotonic: when a claim last asked for its items; likewise */

    struct outbox_endpoint *prev, *next; /* among those of its use */
    UT_hash_handle hh;
};

/* A zeroed one is empty. */
struct outbox {
    struct outbox_endpoint *by_name;
    struct outbox_endpoint *by_use[USE_COUNT]; /* the next to be served comes first */
    struct endpoint_owner *owners;
    struct outbox_claim *claims;
    size_t url_claims;
    int64_t depth;         /* of all endpoints */
    int64_t next_sweep_at; /* on the monotonic clock */
};

/* For any use but USE_WEB and USE_FORMER. */
struct bytes endpoint_name(struct arena *arena, enum endpoint_use use, struct bytes party);

/* Where the party's receipts for this URL go now. */
struct bytes endpoint_name_for_url(const struct outbox *outbox, struct arena *arena,
                                   struct bytes party, struct bytes url);

/* Unset if the endpoint has no owner. */
struct bytes endpoint_party(struct bytes name);

/* The login or the provider that owns it, without its kind. */
struct bytes endpoint_owner_name(const struct outbox_endpoint *endpoint);

/* NULL if there is none. */
struct outbox_endpoint *outbox_find_endpoint(const struct outbox *outbox, struct bytes name);
struct outbox_endpoint *outbox_obtain_endpoint(struct outbox *outbox, struct bytes name);

/* Frees the endpoint if it has no items and no claims, and says whether it did. */
bool outbox_tidy_endpoint(struct outbox *outbox, struct outbox_endpoint *endpoint);
void outbox_free_endpoints(struct outbox *outbox);

int64_t outbox_depth_of(const struct outbox *outbox, struct bytes endpoint);
int64_t outbox_depth_of_use(const struct outbox *outbox, enum endpoint_use use);
