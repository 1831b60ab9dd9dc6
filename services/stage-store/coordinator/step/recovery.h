/*
 * The start of an epoch. Recovery reads the ledgers and the router queue, which are bounded, and
 * completes the handoffs of the last commit. The backlog itself is only read as it is needed.
 */
#pragma once

#include "coordinator/coordinator.h"
#include "stages/stages.h"

/* Fills the empty epoch from the backends, inside a transaction, and says what it found. */
struct recovery_summary recovery_run(struct stages *stages, bool is_first);

void recovery_log(const struct stages *stages, const struct recovery_summary *summary);
