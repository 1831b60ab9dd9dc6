/* What the store is told of work that has ended. */
#pragma once

#include "config/instance.h"
#include "provider/statistics.h"
#include "provider/work.h"
#include "rpc/batch.h"

/* Our code for theirs, by a map such as dlr.errcodes; theirs if the map does not have it. */
struct bytes outcome_error_code(struct pair_list map, struct bytes theirs);

/* Counts the outcome and adds it to the batch, which points into the work until it is answered. */
void outcome_report(const struct work *work, const struct provider_settings *settings,
                    struct statistics *statistics, struct rpc_batch *completions);
