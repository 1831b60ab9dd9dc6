/* How far a drain has come, by a Describe. */
#pragma once

#include "base/buffer.h"
#include "config/instance.h"
#include "protocol/protocol.h"

/* Whether admission is closed and the counts can be trusted. */
bool drain_is_under_way(const struct rpc_describe_response *state);

uint64_t drain_count_outstanding(const struct rpc_describe_response *state);

/* Appends a line that says what is outstanding, and names what will not end by itself. */
void drain_explain(const struct rpc_describe_response *state, struct instance_list instances,
                   struct buffer *line);
