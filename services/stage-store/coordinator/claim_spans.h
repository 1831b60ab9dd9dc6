/*
 * Which messages a provider's dispatcher may hold, for the case that it dies together with the
 * store.
 *
 * To store each claim would cost a commit. Instead the lease's entry in the ledger has spans of
 * ids, within which all its claims lie. It is written when a claim falls outside them, and under
 * load a span is made wide enough for the claims that follow. Each sweep narrows the spans to what
 * is held, so that little else is ever put in doubt.
 *
 * The entry's data is the holder's name and, if there are spans, a NUL and the first and last rank
 * of each in 64 bits.
 */
#pragma once

#include "coordinator/storage.h"

struct coordinator;
struct link;

struct claim_span {
    uint64_t first;
    uint64_t last;
};

struct claim_span_list {
    struct claim_span *items;
    size_t count;
};

struct claim_spans {
    struct claim_span_list stored; /* in order, and apart */
    struct claim_span_list held;   /* while they are being narrowed */
    unsigned writes;               /* since they were narrowed */
};

void claim_spans_free(struct claim_spans *spans);

/* Stores the link's holder, with no spans. */
void claim_spans_reset(struct coordinator *coordinator, struct link *link);

/* The link's dispatcher is about to be given these messages. */
void claim_spans_cover(struct coordinator *coordinator, struct link *link, struct message_ids ids);

/* Of every link that has a dispatcher. */
void claim_spans_narrow(struct coordinator *coordinator);

/* The pending messages within the spans that an earlier epoch stored. */
struct message_ids claim_spans_recall(struct coordinator *coordinator, const struct link *link);
