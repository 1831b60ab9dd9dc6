/*
 * Counts that commit with what they count, in the ledger of the same backend. An entry's name is
 * its kind and then its subject, separated by tabs; these names are stored.
 */
#pragma once

#include "common/storage.h"

struct step;

#define LEDGER_RECOVERED "recovered" /* when the last recovery was */
#define LEDGER_CLOCK "clock"         /* see store_clock.c */
#define LEDGER_PENDING "pending"
#define LEDGER_UNROUTABLE "unroutable"
#define LEDGER_NEWEST "newest"       /* the highest rank of an admitted id */
#define LEDGER_PAUSED "paused"       /* provider */
#define LEDGER_LEASE "lease"         /* provider; the data is the holder */
#define LEDGER_ROUTED "routed"       /* messages that have destinations */
#define LEDGER_WORK "work"           /* state, priority, destination, pool */
#define LEDGER_AWAITED "awaited"     /* statuses that are not finished */
#define LEDGER_FINISHED "finished"   /* statuses that are */
#define LEDGER_DROPPED "dropped"     /* when the latest of those that were removed had finished */
#define LEDGER_UNMATCHED "unmatched" /* receipts */
#define LEDGER_OUTBOX "outbox"       /* endpoint */
#define LEDGER_HANDOFFS "handoffs"   /* the data is the ids in the last commit with handoffs */
#define LEDGER_LAYOUT "layout"       /* the data says under which settings the store is used */
#define LEDGER_MIGRATING "migrating" /* present until a migration has finished */
#define LEDGER_PROMISED "promised"   /* to messages, or to statuses: bytes; see room.h */

/* Of a party; see enum share. */
#define LEDGER_SENDER "sender"
#define LEDGER_MESSAGE_BYTES "message-bytes"
#define LEDGER_LISTENERS "listeners"
#define LEDGER_RECEIPTS "receipts"
#define LEDGER_RECEIPT_BYTES "receipt-bytes"

#define LEDGER_WORK_FORMAT LEDGER_WORK "\t%d\t%d\t%.*s\t%.*s"

/* How the names of two kinds of the outbox's endpoints begin. */
#define ENDPOINT_ASSEMBLING BYTES("assembling")
#define ENDPOINT_EXHAUSTED BYTES("exhausted")

struct tally {
    int64_t value;
    int64_t stored; /* while it is changed, what the ledger has */
    char *name;
    enum stage stage;
    bool changed; /* it is listed for writing, and must not be freed */
    struct tally *next_changed;
};

static inline bool tally_is_idle(const struct tally *tally)
{
    return tally->value == 0 && !tally->changed;
}

void tally_init(struct tally *tally, enum stage stage, const char *name_format, ...)
    PRINTF_LIKE(3, 4);
void tally_free(struct tally *tally);

void tally_add(struct step *step, struct tally *tally, int64_t amount);
void tally_clear(struct step *step, struct tally *tally);

/* Writes the tallies that this step changed. */
void tallies_write(struct step *step);

/* An entry without a number or data is erased. */
void ledger_write(struct step *step, enum stage stage, const struct ledger_entry *entry);

/* Takes the tally's value from the entry, if that is its own. */
void tally_restore(const struct step *step, struct tally *tally, const struct backend *backend,
                   const struct ledger_entry *entry);

/* The entries last the step. */
struct ledger_entries ledger_read(struct step *step, enum stage stage);

/* Takes the next field off an entry's name. */
struct bytes ledger_next_field(struct bytes *rest);
