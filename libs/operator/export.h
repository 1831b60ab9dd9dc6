/*
 * Finished messages as CSV or JSON lines, from ListFinished page by page. The request is all the
 * state that the store needs, so a page may be asked for again after a restart.
 */
#pragma once

#include "base/buffer.h"
#include "protocol/protocol.h"

struct export_job {
    bool json;
    struct rpc_list_finished_request asked;
    struct rpc_list_finished_request request; /* for the next page */
    struct buffer out; /* rows that the caller has yet to take; it clears and frees them */
    uint64_t examined;
    uint64_t exported;
    int64_t dropped_until; /* as it was before the first page */
    bool overtaken;
};

/* A range that is open has `after.at` INT64_MIN, or `before` NEVER. */
struct export_job export_begin(const struct rpc_list_finished_request *asked, bool json);

void export_add(struct export_job *job, const struct rpc_list_finished_response *page);

/* These fail if the store dropped statuses of the range: during the export, or before it. */
MUST_CHECK bool export_check_pages(const struct export_job *job, struct error *error);
MUST_CHECK bool export_check_range(const struct export_job *job, struct error *error);

/* Whether it asks for what finished before then. Without a range it asks only for what is kept. */
bool export_reaches_before(const struct export_job *job, int64_t instant);
