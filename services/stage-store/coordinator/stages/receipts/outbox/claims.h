/*
 * ClaimOutbox and SettleOutbox: which items are with those who deliver them, and how the room for
 * calls is shared among parties and their endpoints. Claims live in memory only.
 */
#pragma once

#include "common/sessions.h"

struct outbox;
struct receipts;

void outbox_claim(struct receipts *receipts, struct call *call);
bool outbox_poll_claim(struct receipts *receipts, struct call *call);
void outbox_settle(struct receipts *receipts, struct call *call);

void outbox_return_all(struct receipts *receipts, const struct session *holder);
size_t outbox_count_claims(const struct outbox *outbox);
void outbox_claims_free(struct outbox *outbox);
