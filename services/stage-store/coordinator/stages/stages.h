/* The four stages side by side, for the transitions and the queries. No stage sees another. */
#pragma once

#include "pending/pending.h"
#include "receipts/receipts.h"
#include "routed_work/routed_work.h"
#include "router_queue/router_queue.h"

struct stages {
    struct step *step;
    bool draining;
    struct error full; /* the bound at which nobody is admitted, if it is at one */

    /* These last for the epoch. */
    struct pending pending;
    struct router_queue router_queue;
    struct routed_work routed_work;
    struct receipts receipts;
};

/* Empty state for an epoch, and its release. */
void stages_init(struct stages *stages, struct step *step);

void stages_free(struct stages *stages);

/* Gives a ledger entry to whoever owns it. A backend may have some from an earlier profile. */
void stages_restore(struct stages *stages, const struct backend *backend,
                    const struct ledger_entry *entry);

/* Forgets all that lasts for one step. */
void stages_end_step(struct stages *stages);

/* Finds the oldest message of pending and of each queue. */
void stages_measure_ages(struct stages *stages);
