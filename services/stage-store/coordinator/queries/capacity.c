#include "queries/capacity.h"

#include "receipts/statuses.h"

enum {
    ORDINARY_MESSAGE_BYTES = 2048,
    FEWEST_MESSAGES_TO_SHARE = 100,
};

enum {
    LEAST_PROMISE = 512, /* for a message that was stored without one */
};

int64_t room_left(struct stages *stages)
{
    const struct room *room = &stages->step->room;
    int64_t least =
        room_ends_on_disk(stages->step) ? stages->pending.depth.value * LEAST_PROMISE : 0;
    return room_measure(stages->step) - room->promised_to_statuses.value -
           MAX(room->promised_to_messages.value, least);
}

/* One shared bound, as a party's demand meets it. */
struct bound {
    const char *setting;
    const char *when_reached;
    int64_t wanted;
    int64_t left;
    int64_t held;
};

static int64_t held_by(const struct party *party, enum share share)
{
    return party != NULL ? party->holds[share].value : 0;
}

static struct bound message_bound(const struct stages *stages, const struct party *party,
                                  struct demand demand)
{
    int64_t capacity = stages->step->settings->sms.pending_capacity;
    bool is_shared_out = !demand.has_own_limit && capacity >= FEWEST_MESSAGES_TO_SHARE;
    return (struct bound){
        "sendium.sms.pending.capacity",
        "the store is full",
        .wanted = demand.is_message,
        .left = capacity - stages->pending.depth.value,
        .held = is_shared_out ? held_by(party, SHARE_MESSAGES) : 0,
    };
}

static struct bound receipt_bound(const struct stages *stages, const struct party *party,
                                  struct demand demand)
{
    return (struct bound){
        "sendium.dlr.capacity",
        "the receipt store is full",
        .wanted = demand.places,
        .left = statuses_places_left(&stages->receipts),
        .held = held_by(party, SHARE_RECEIPTS) + held_by(party, SHARE_LISTENERS),
    };
}

static struct bound byte_bound(struct stages *stages, const struct party *party,
                               struct demand demand)
{
    bool on_disk = stages->step->settings->profile.pending == BACKEND_FILE;
    bool together = storage_shares(&stages->step->storage, STAGE_PENDING, STAGE_RECEIPTS);
    return (struct bound){
        on_disk ? "sendium.storage.file.reserve" : "sendium.sms.pending.memory-limit",
        on_disk ? "the disk of the data directory is down to its reserve" : "the store is full",
        .wanted = demand.is_message || together ? demand.bytes : 0,
        .left = room_left(stages),
        .held = held_by(party, SHARE_MESSAGE_BYTES) +
                (together ? held_by(party, SHARE_RECEIPT_BYTES) : 0),
    };
}

static bool is_reached(const struct bound *bound)
{
    return bound->left < bound->wanted;
}

/* False if there is no bound in the way. */
static bool find_obstacle(struct stages *stages, const struct party *party, struct demand demand,
                          struct bound *obstacle)
{
    const struct bound bounds[] = {
        message_bound(stages, party, demand),
        receipt_bound(stages, party, demand),
        byte_bound(stages, party, demand),
    };
    for (const struct bound *bound = bounds; bound < bounds + COUNT_OF(bounds); bound++) {
        if (bound->wanted > 0 && (is_reached(bound) || share_is_spent(bound->held, bound->left))) {
            *obstacle = *bound;
            return true;
        }
    }
    return false;
}

bool shares_allow(struct stages *stages, const struct party *party, struct demand demand,
                  struct error *error)
{
    struct bound bound;
    if (!find_obstacle(stages, party, demand, &bound))
        return true;
    if (is_reached(&bound))
        return FAIL(error, ERROR_CAPACITY, "%s (%s)", bound.when_reached, bound.setting);
    return FAIL(error, ERROR_CAPACITY, "this %s's share of the store is full (%s)",
                demand.is_message ? "login" : "provider", bound.setting);
}

int64_t shares_room_for(const struct stages *stages, int64_t bytes)
{
    const int64_t *totals = stages->step->shares.totals;
    int64_t held = totals[SHARE_MESSAGE_BYTES] + totals[SHARE_RECEIPT_BYTES];
    return bytes + (held + bytes) / SHARE_RATIO + 1;
}

static const struct demand ordinary_message = {
    .is_message = true, .places = 1, .bytes = ORDINARY_MESSAGE_BYTES};

bool shares_are_open(struct stages *stages, struct error *error)
{
    return shares_allow(stages, NULL, ordinary_message, error);
}

void shares_describe(struct stages *stages, struct arena *arena,
                     struct rpc_describe_response *description)
{
    for (const struct party *party = stages->step->shares.by_name; party; party = party->hh.next) {
        struct bound bound;
        if (find_obstacle(stages, party, ordinary_message, &bound) && !is_reached(&bound)) {
            *ARRAY_ADD(arena, description->shares) = (struct rpc_share){
                .party = arena_copy(arena, bytes_of(party->name)),
                .bound = bytes_of(bound.setting),
                .held = (uint64_t)bound.held,
            };
        }
    }
}

bool routers_wait_for_room(const struct stages *stages)
{
    return stages->routed_work.work_depth > 0 &&
           routed_work_room(&stages->routed_work) < MAX(stages->router_queue.room_wanted, 1);
}
