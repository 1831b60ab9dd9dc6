/* A running service, as the files of this library share it. */
#pragma once

#include "service/service.h"

struct runner {
    struct service service;
    const struct service_definition *definition;
    void *state;
    struct config *config;
    struct settings_fingerprints settings_at_start;

    uv_loop_t loop;
    uv_signal_t signals[3];
    uv_timer_t deadline;
    struct file_watch *files;
    struct http_server *admin;
    bool stopping;
    int exit_status;

    int64_t started_at;
    uint64_t reloads;
    uint64_t failed_reloads;
    bool last_reload_failed;
};

/* The handler of the admin port. Its context is the runner. */
void runner_answer_admin(void *context, struct http_request *request);
