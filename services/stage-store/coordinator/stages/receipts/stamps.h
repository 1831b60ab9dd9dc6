/*
 * Puts the times that dispatchers report by the wall clock on the store's clock. A stamp can be
 * made before the wall clock steps and arrive after it, so for a while after a step their order is
 * no evidence.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct receipts;

bool stamps_can_be_compared(struct receipts *receipts);

int64_t stamp_of_sending(struct receipts *receipts, int64_t sent_at);
int64_t stamp_of_receipt(struct receipts *receipts, int64_t received_at);
