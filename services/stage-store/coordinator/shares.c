#include "coordinator/state.h"

enum {
    ORDINARY_MESSAGE_BYTES = 2048,
    FEWEST_MESSAGES_TO_SHARE = 100,
};

static const struct {
    const char *kind; /* of its ledger entry */
    enum stage stage;
} kinds[SHARE_COUNT] = {
    [SHARE_MESSAGES] = {LEDGER_SENDER, STAGE_PENDING},
    [SHARE_MESSAGE_BYTES] = {LEDGER_MESSAGE_BYTES, STAGE_PENDING},
    [SHARE_LISTENERS] = {LEDGER_LISTENERS, STAGE_PENDING},
    [SHARE_RECEIPTS] = {LEDGER_RECEIPTS, STAGE_RECEIPTS},
    [SHARE_RECEIPT_BYTES] = {LEDGER_RECEIPT_BYTES, STAGE_RECEIPTS},
};

/* Parties */

static void party_free(struct party *party)
{
    for (enum share share = 0; share < SHARE_COUNT; share++)
        tally_free(&party->holds[share]);
    free(party->name);
    free(party);
}

void shares_free(struct shares *shares)
{
    HASH_RELEASE(shares->by_name, party_free);
    *shares = (struct shares){0};
}

struct bytes party_name(struct coordinator *coordinator, const struct envelope *envelope)
{
    bool is_provider = envelope->origin == ORIGIN_PROVIDER;
    struct bytes space = is_provider                       ? BYTES("provider:")
                         : envelope->origin == ORIGIN_SMPP ? BYTES("smpp:")
                                                           : BYTES("http:");
    struct bytes own = is_provider ? envelope->ingress : envelope->login;
    size_t size = space.size + own.size;
    struct buffer name = {ARENA_NEW(&coordinator->arena, uint8_t, size), 0, size};
    buffer_append(&name, space);
    buffer_append(&name, own);
    return buffer_bytes(&name);
}

struct party *party_obtain(struct coordinator *coordinator, struct bytes name)
{
    struct party *party;
    HASH_FIND(hh, coordinator->shares.by_name, name.data, name.size, party);
    if (party != NULL)
        return party;
    party = NEW(struct party);
    party->name = bytes_to_string(name);
    for (enum share share = 0; share < SHARE_COUNT; share++)
        tally_init(&party->holds[share], kinds[share].stage, "%s\t%s", kinds[share].kind,
                   party->name);
    HASH_ADD_KEYPTR(hh, coordinator->shares.by_name, party->name, name.size, party);
    return party;
}

void shares_restore(struct coordinator *coordinator, const struct backend *backend,
                    const struct ledger_entry *entry)
{
    struct bytes name = entry->name, kind;
    bytes_split(&name, BYTES("\t"), &kind);
    for (enum share share = 0; share < SHARE_COUNT; share++) {
        if (bytes_is(kind, kinds[share].kind) &&
            backend == coordinator->storage.backends[kinds[share].stage]) {
            party_obtain(coordinator, name)->holds[share].value = entry->number;
            coordinator->shares.totals[share] += entry->number;
        }
    }
}

/* Counting */

static void add(struct coordinator *coordinator, struct party *party, enum share share,
                int64_t amount)
{
    struct tally *tally = &party->holds[share];
    amount = MAX(amount, -tally->value);
    if (amount == 0)
        return;
    tally_add(coordinator, tally, amount);
    coordinator->shares.totals[share] += amount;
}

void shares_count_message(struct coordinator *coordinator, struct party *party,
                          struct weight weight, int sign)
{
    add(coordinator, party, SHARE_MESSAGES, sign);
    add(coordinator, party, SHARE_MESSAGE_BYTES, sign * (weight.taken + weight.promised));
    add(coordinator, party, SHARE_LISTENERS, sign * weight.places);
    tally_add(coordinator, &coordinator->room.promised_to_messages, sign * weight.promised);
}

void shares_count_status(struct coordinator *coordinator, struct bytes summary, int sign)
{
    struct envelope envelope;
    struct error error;
    if (!envelope_decode(summary, &envelope, &error))
        return;
    struct party *party = party_obtain(coordinator, party_name(coordinator, &envelope));
    struct weight weight = room_weigh_status(coordinator, &envelope, summary.size);
    add(coordinator, party, SHARE_RECEIPTS, sign * weight.places);
    add(coordinator, party, SHARE_RECEIPT_BYTES, sign * (weight.taken + weight.promised));
    tally_add(coordinator, &coordinator->room.promised_to_statuses, sign * weight.promised);
}

void shares_count_outbox_item(struct coordinator *coordinator, struct party *party, size_t size,
                              int sign)
{
    add(coordinator, party, SHARE_RECEIPTS, sign);
    add(coordinator, party, SHARE_RECEIPT_BYTES, sign * room_weigh_record(coordinator, size));
}

/* Deciding */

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

static struct bound message_bound(const struct coordinator *coordinator, const struct party *party,
                                  struct demand demand)
{
    int64_t capacity = coordinator->settings->sms.pending_capacity;
    bool is_shared_out = !demand.has_own_limit && capacity >= FEWEST_MESSAGES_TO_SHARE;
    return (struct bound){
        "sendium.sms.pending.capacity",
        "the store is full",
        .wanted = demand.is_message,
        .left = capacity - coordinator->sources.depth.value,
        .held = is_shared_out ? held_by(party, SHARE_MESSAGES) : 0,
    };
}

/* A pending message has its places already, as draining cannot refuse. */
int64_t shares_places_left(const struct coordinator *coordinator)
{
    const int64_t *totals = coordinator->shares.totals;
    int64_t taken = MAX(statuses_count_outstanding(coordinator),
                        totals[SHARE_RECEIPTS] + coordinator->statuses.unmatched.value);
    return coordinator->settings->dlr.capacity - taken - totals[SHARE_LISTENERS];
}

static struct bound receipt_bound(const struct coordinator *coordinator, const struct party *party,
                                  struct demand demand)
{
    return (struct bound){
        "sendium.dlr.capacity",
        "the receipt store is full",
        .wanted = demand.places,
        .left = shares_places_left(coordinator),
        .held = held_by(party, SHARE_RECEIPTS) + held_by(party, SHARE_LISTENERS),
    };
}

static struct bound byte_bound(struct coordinator *coordinator, const struct party *party,
                               struct demand demand)
{
    bool on_disk = coordinator->settings->profile.pending == BACKEND_FILE;
    bool together = storage_shares(&coordinator->storage, STAGE_PENDING, STAGE_RECEIPTS);
    return (struct bound){
        on_disk ? "sendium.storage.file.reserve" : "sendium.sms.pending.memory-limit",
        on_disk ? "the disk of the data directory is down to its reserve" : "the store is full",
        .wanted = demand.is_message || together ? demand.bytes : 0,
        .left = room_left(coordinator),
        .held = held_by(party, SHARE_MESSAGE_BYTES) +
                (together ? held_by(party, SHARE_RECEIPT_BYTES) : 0),
    };
}

static bool is_reached(const struct bound *bound)
{
    return bound->left < bound->wanted;
}

/* False if there is no bound in the way. */
static bool find_obstacle(struct coordinator *coordinator, const struct party *party,
                          struct demand demand, struct bound *obstacle)
{
    const struct bound bounds[] = {
        message_bound(coordinator, party, demand),
        receipt_bound(coordinator, party, demand),
        byte_bound(coordinator, party, demand),
    };
    for (const struct bound *bound = bounds; bound < bounds + COUNT_OF(bounds); bound++) {
        if (bound->wanted > 0 && (is_reached(bound) || share_is_spent(bound->held, bound->left))) {
            *obstacle = *bound;
            return true;
        }
    }
    return false;
}

bool shares_allow(struct coordinator *coordinator, const struct party *party, struct demand demand,
                  struct error *error)
{
    struct bound bound;
    if (!find_obstacle(coordinator, party, demand, &bound))
        return true;
    if (is_reached(&bound))
        return FAIL(error, ERROR_CAPACITY, "%s (%s)", bound.when_reached, bound.setting);
    return FAIL(error, ERROR_CAPACITY, "this %s's share of the store is full (%s)",
                demand.is_message ? "login" : "provider", bound.setting);
}

int64_t shares_room_for(const struct coordinator *coordinator, int64_t bytes)
{
    const int64_t *totals = coordinator->shares.totals;
    int64_t held = totals[SHARE_MESSAGE_BYTES] + totals[SHARE_RECEIPT_BYTES];
    return bytes + (held + bytes) / SHARE_RATIO + 1;
}

static const struct demand ordinary_message = {
    .is_message = true, .places = 1, .bytes = ORDINARY_MESSAGE_BYTES};

bool shares_are_open(struct coordinator *coordinator, struct error *error)
{
    return shares_allow(coordinator, NULL, ordinary_message, error);
}

void shares_describe(struct coordinator *coordinator, struct arena *arena,
                     struct rpc_describe_response *description)
{
    for (const struct party *party = coordinator->shares.by_name; party; party = party->hh.next) {
        struct bound bound;
        if (find_obstacle(coordinator, party, ordinary_message, &bound) && !is_reached(&bound)) {
            *ARRAY_ADD(arena, description->shares) = (struct rpc_share){
                .party = arena_copy(arena, bytes_of(party->name)),
                .bound = bytes_of(bound.setting),
                .held = (uint64_t)bound.held,
            };
        }
    }
}

/* Tidying */

static void clear(struct coordinator *coordinator, struct party *party, enum share share)
{
    add(coordinator, party, share, -party->holds[share].value);
}

void shares_sweep(struct coordinator *coordinator)
{
    bool none_outstanding = statuses_count_outstanding(coordinator) == 0;
    struct party *party, *next;
    HASH_ITER(hh, coordinator->shares.by_name, party, next) {
        if (party->holds[SHARE_MESSAGES].value == 0) {
            clear(coordinator, party, SHARE_MESSAGE_BYTES);
            clear(coordinator, party, SHARE_LISTENERS);
        }
        if (none_outstanding || party->holds[SHARE_RECEIPTS].value == 0) {
            clear(coordinator, party, SHARE_RECEIPTS);
            clear(coordinator, party, SHARE_RECEIPT_BYTES);
        }
        bool is_idle = true;
        for (enum share share = 0; share < SHARE_COUNT; share++)
            is_idle &= tally_is_idle(&party->holds[share]);
        if (is_idle)
            HASH_DISCARD(coordinator->shares.by_name, party, party_free);
    }

    struct rpc_describe_response description = {0};
    shares_describe(coordinator, &coordinator->arena, &description);
    coordinator->shares.refused_parties = description.shares.count;
}
