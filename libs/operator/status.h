/* The state of the whole gateway, from a Watch and then a Describe. */
#pragma once

#include "config/profile.h"
#include "operator/diagnosis.h"

#include <jansson.h>

/* Start from a zeroed struct, and free its arena at the end. */
struct status {
    struct arena arena;
    struct rpc_watch_response readiness;
    struct profile profile; /* that the store runs on, whatever the files say by now */
    bool described;
    struct rpc_describe_response description;
    struct diagnosis diagnosis;
    int64_t now;
};

/* Copies the response. Fails if it names backends that make no profile. */
MUST_CHECK bool status_begin(struct status *status, const struct rpc_watch_response *readiness,
                             struct error *error);

/* Borrows what the other two point to. `description` is NULL if the store could not give one. */
void status_finish(struct status *status, const struct rpc_describe_response *description,
                   struct instance_list instances, int64_t now);

bool status_is_ready(const struct status *status);
uint64_t status_count_inbound(const struct status *status);

/* The caller releases these. */
json_t *status_json(const struct status *status);
json_t *status_json_without_store(const struct error *cause);
