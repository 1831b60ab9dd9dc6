/* Where one message is and what it waits for, from a ReadMessages and then a Describe. */
#pragma once

#include "config/instance.h"
#include "history/history.h"

/* Start from a zeroed struct, and free its arena at the end. */
struct message_report {
    struct arena arena;
    struct history history;
    int64_t due_at;
    ARRAY(const char *) waits; /* sentences on what it waits for */
};

/* Copies what it needs of the response. Fails if the store does not have the message. */
MUST_CHECK bool message_report_begin(struct message_report *report, struct message_id id,
                                     const struct rpc_read_messages_response *response,
                                     struct error *error);

/* Fills in `waits`. */
void message_report_explain(struct message_report *report,
                            const struct rpc_describe_response *description,
                            struct instance_list instances, int64_t now);

/* It holds the addresses. The caller releases it. */
json_t *message_report_json(const struct message_report *report);
