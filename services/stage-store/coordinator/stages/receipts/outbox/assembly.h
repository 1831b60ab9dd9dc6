/*
 * Inbound messages that lack parts. Each has an outbox item whose id is a hash of its group, which
 * holds the first part to arrive and the numbers of the others. Each of those is an item too, so a
 * new part costs the same however many came before it.
 *
 * Such items take a tenth of the capacity at most, and one provider's never take all of that.
 */
#pragma once

#include "receipts/receipts.h"

struct part {
    struct envelope envelope;
    struct bytes encoded;
};

struct assembly {
    struct receipts *receipts;
    struct arena *arena;
    struct outbox_record record; /* only its id, unless it is stored */
    struct rpc_assembly content;
    ARRAY(struct part) parts; /* those that have been read */
    size_t size;              /* of all its parts, read or not */
};

/* Posts what has reached its deadline incomplete. True if it left some for the next step. */
bool assembly_release_overdue(struct receipts *receipts);

/*
 * Opens the part's assembly in `arena`. If another message's part has its number, that message is
 * posted first. False if the part is a repeat.
 */
bool assembly_open_for(struct receipts *receipts, const struct envelope *part, struct arena *arena,
                       struct assembly *assembly);

bool assembly_ends_with(const struct assembly *assembly, const struct part *part);

/* Holds the part, or posts the message that it completes. */
void assembly_add(struct assembly *assembly, const struct part *part,
                  const struct rpc_inbound *inbound);

/* ERROR_CAPACITY if the provider's share of unfinished messages is used up. */
MUST_CHECK bool assembly_may_hold(const struct assembly *assembly, struct bytes party,
                                  struct error *error);

bool assembly_is_stored(const struct assembly *assembly);
