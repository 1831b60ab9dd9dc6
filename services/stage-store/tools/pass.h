/*
 * A pass walks one list of a store, a page to a transaction, so that its memory is bounded. If it
 * has a destination, that commits first: a crash between the two commits leaves a page in both
 * stores, never in neither.
 */
#pragma once

#include "guard/durable_store.h"

enum {
    PASS_PAGE = 512,
};

struct pass {
    const struct durable_store *origin;
    const struct durable_store *destination; /* may be NULL */
    const char *activity;                    /* for the progress lines, such as "moving messages" */
    void *context;

    bool finished;         /* which statuses it lists */
    struct bytes endpoint; /* which lane of the outbox */

    /* While it runs. */
    struct backend *from;
    struct backend *to;
    struct arena arena; /* of the page */
    struct position cursor;
    struct buffer last_key; /* the cursor of the notes */
    int64_t count;          /* of records, over all runs */
};

/* Calls `page`, which says how many records it saw, until a page is not full. */
MUST_CHECK bool pass_run(struct pass *pass, size_t (*page)(struct pass *pass), struct error *error);

/* Runs the pass over each lane of the outbox that the origin's ledger knows. */
MUST_CHECK bool pass_run_outbox(struct pass *pass, size_t (*page)(struct pass *pass),
                                struct error *error);

struct message_page {
    struct message_ids ids;
    struct pending_messages messages;
    struct works works;
    struct message_ids routed; /* of each work, so with repeats */
};

/* These read the next page from the origin, and move the cursor. */
struct message_page pass_next_messages(struct pass *pass);
struct status_records pass_next_statuses(struct pass *pass);
struct unmatched_receipts pass_next_unmatched(struct pass *pass);
struct outbox_records pass_next_outbox(struct pass *pass);

bool ids_contain(struct message_ids ids, struct message_id id);

/* The ids of an array of records, in the page's arena. */
#define PASS_IDS(pass, records)                             \
    __extension__({                                         \
        struct message_ids ids_ = {0};                      \
        EACH(record_, records)                              \
            *ARRAY_ADD(&(pass)->arena, ids_) = record_->id; \
        ids_;                                               \
    })
