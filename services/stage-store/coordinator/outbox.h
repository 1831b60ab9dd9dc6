/*
 * The outbox: receipts and inbound messages on their way to applications, in a lane for each
 * endpoint, so that one that is dead delays no other. The endpoints' names are stored:
 *
 *   smpp:LOGIN                the binds of one SMPP login
 *   url:SCHEME://HOST:PORT    one web server
 *   url:login:LOGIN           one login's further web servers, while there are too many endpoints
 *   exhausted                 out of attempts, and kept for a replay
 *   assembling                the parts of inbound messages, due at their deadline
 */
#pragma once

#include "base/collections.h"
#include "coordinator/coordinator.h"
#include "coordinator/lane.h"
#include "coordinator/tally.h"
#include "message/envelope.h"

#define ENDPOINT_EXHAUSTED BYTES("exhausted")
#define ENDPOINT_ASSEMBLING BYTES("assembling")

/* How the last attempt at an endpoint ended. It is not stored. */
enum endpoint_health {
    ENDPOINT_UNTRIED,
    ENDPOINT_ANSWERING,
    ENDPOINT_FAILING,
};

struct outbox_endpoint {
    struct bytes name;
    bool is_url;
    struct lane lane;
    struct tally depth;
    size_t claimed;
    size_t streak; /* of calls that succeeded */
    enum endpoint_health health;
    struct outbox_endpoint *prev, *next; /* among the URLs */
    UT_hash_handle hh;
};

struct outbox {
    struct outbox_endpoint *by_name;
    struct outbox_endpoint *urls; /* the next to be served comes first */
    struct outbox_claim *claims;
    size_t url_claims;
    int64_t depth; /* of all endpoints */
};

void outbox_free(struct outbox *outbox);

struct outbox_endpoint *outbox_obtain_endpoint(struct outbox *outbox, struct bytes name);
int64_t outbox_depth_of(const struct outbox *outbox, struct bytes endpoint);

/* The endpoint of an SMPP login, or NULL if it has none. */
struct outbox_endpoint *outbox_find_login(struct coordinator *coordinator, struct bytes login);

/* Posts the event to where the envelope asks, if it asks at all, under a new id or the given one.
 */
void outbox_post(struct coordinator *coordinator, const struct envelope *envelope,
                 const struct rpc_event *event);
void outbox_post_as(struct coordinator *coordinator, struct message_id id,
                    const struct envelope *envelope, const struct rpc_event *event);

void outbox_add(struct coordinator *coordinator, const struct outbox_record *item);
void outbox_remove(struct coordinator *coordinator, const struct outbox_record *item);
void outbox_drop_damaged(struct coordinator *coordinator, const struct outbox_record *record);

/* Stores the item again, at another place. */
void outbox_move(struct coordinator *coordinator, struct outbox_record *item, struct bytes endpoint,
                 int64_t due);

/* Lists up to `limit` of the items that are due beyond the endpoint's cursor, and passes them. */
struct outbox_records outbox_pass_due(struct coordinator *coordinator,
                                      struct outbox_endpoint *endpoint, size_t limit);

/* The ReplayOutbox call. */
void outbox_replay(struct coordinator *coordinator, struct call *call);

/* Drops what has waited beyond retention. True if it left some for the next step. */
bool outbox_sweep(struct coordinator *coordinator);
