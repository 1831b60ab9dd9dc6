#include "common/shares.h"

#include "common/step.h"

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

struct bytes party_name(struct step *step, const struct envelope *envelope)
{
    bool is_provider = envelope->origin == ORIGIN_PROVIDER;
    struct bytes space = is_provider                       ? BYTES("provider:")
                         : envelope->origin == ORIGIN_SMPP ? BYTES("smpp:")
                                                           : BYTES("http:");
    struct bytes own = is_provider ? envelope->ingress : envelope->login;
    size_t size = space.size + own.size;
    struct buffer name = {ARENA_NEW(&step->arena, uint8_t, size), 0, size};
    buffer_append(&name, space);
    buffer_append(&name, own);
    return buffer_bytes(&name);
}

struct party *party_obtain(struct step *step, struct bytes name)
{
    struct party *party;
    HASH_FIND(hh, step->shares.by_name, name.data, name.size, party);
    if (party != NULL)
        return party;
    party = NEW(struct party);
    party->name = bytes_to_string(name);
    for (enum share share = 0; share < SHARE_COUNT; share++)
        tally_init(&party->holds[share], kinds[share].stage, "%s\t%s", kinds[share].kind,
                   party->name);
    HASH_ADD_KEYPTR(hh, step->shares.by_name, party->name, name.size, party);
    return party;
}

void shares_restore(struct step *step, const struct backend *backend,
                    const struct ledger_entry *entry)
{
    struct bytes name = entry->name, kind;
    bytes_split(&name, BYTES("\t"), &kind);
    for (enum share share = 0; share < SHARE_COUNT; share++) {
        if (bytes_is(kind, kinds[share].kind) &&
            backend == step->storage.backends[kinds[share].stage]) {
            party_obtain(step, name)->holds[share].value = entry->number;
            step->shares.totals[share] += entry->number;
        }
    }
}

static void add(struct step *step, struct party *party, enum share share, int64_t amount)
{
    struct tally *tally = &party->holds[share];
    amount = MAX(amount, -tally->value);
    if (amount == 0)
        return;
    tally_add(step, tally, amount);
    step->shares.totals[share] += amount;
}

void shares_count_message(struct step *step, struct party *party, struct weight weight, int sign)
{
    add(step, party, SHARE_MESSAGES, sign);
    add(step, party, SHARE_MESSAGE_BYTES, sign * (weight.taken + weight.promised));
    add(step, party, SHARE_LISTENERS, sign * weight.places);
    tally_add(step, &step->room.promised_to_messages, sign * weight.promised);
}

void shares_count_status(struct step *step, const struct envelope *summary, size_t size, int sign)
{
    struct party *party = party_obtain(step, party_name(step, summary));
    struct weight weight = room_weigh_status(step, summary, size);
    add(step, party, SHARE_RECEIPTS, sign * weight.places);
    add(step, party, SHARE_RECEIPT_BYTES, sign * (weight.taken + weight.promised));
    tally_add(step, &step->room.promised_to_statuses, sign * weight.promised);
}

void shares_count_outbox_item(struct step *step, struct party *party, size_t size, int sign)
{
    add(step, party, SHARE_RECEIPTS, sign);
    add(step, party, SHARE_RECEIPT_BYTES, sign * room_weigh_record(step, size));
}

static void clear(struct step *step, struct party *party, enum share share)
{
    add(step, party, share, -party->holds[share].value);
}

void shares_sweep(struct step *step, bool none_outstanding)
{
    struct party *party, *next;
    HASH_ITER(hh, step->shares.by_name, party, next) {
        if (party->holds[SHARE_MESSAGES].value == 0) {
            clear(step, party, SHARE_MESSAGE_BYTES);
            clear(step, party, SHARE_LISTENERS);
        }
        if (none_outstanding || party->holds[SHARE_RECEIPTS].value == 0) {
            clear(step, party, SHARE_RECEIPTS);
            clear(step, party, SHARE_RECEIPT_BYTES);
        }
        bool is_idle = true;
        for (enum share share = 0; share < SHARE_COUNT; share++)
            is_idle &= tally_is_idle(&party->holds[share]);
        if (is_idle)
            HASH_DISCARD(step->shares.by_name, party, party_free);
    }
}
