/*
 * What the four services have in common, from the command line to the exit status. A service's
 * main.c fills in a definition and returns service_main's result.
 *
 * The order of a life: the configuration is loaded; `validate`; `start`; the admin port opens and
 * the supervisor is told; the loop runs, with a `reload` for each SIGHUP or changed file; on
 * SIGTERM or SIGINT, `stop`; once the service calls service_stopped or its deadline passes,
 * `release`. Every hook runs on the loop's thread. All but `start` may be NULL.
 *
 * The exit status is 0 after a stop, 2 for bad usage or an ERROR_INVALID or ERROR_UNSUPPORTED
 * before the service has started, and 1 for any other failure.
 */
#pragma once

#include "config/config.h"
#include "http/route.h"
#include "observe/health.h"
#include "observe/metrics.h"

#include <uv.h>

struct service {
    uv_loop_t *loop;
    const char *directory;       /* of the configuration, as given with -c */
    const struct config *config; /* the one in force; a successful reload replaces and frees it */
    const char *holder; /* "host/service/admin port": the same after a restart, and nobody else's */
};

struct service_definition {
    const char *name;      /* "ingress", "stage-store", "router" or "dispatcher" */
    const char *summary;   /* one sentence for --help */
    size_t state_size;     /* every hook's `state` is this many bytes, zeroed at first */
    int64_t stop_deadline; /* how long `stop` may take; 0: just over the shutdown timeout */

    /* Refuses a configuration before anything listens, and before a reload. */
    bool (*validate)(const struct config *config, struct error *error);

    /* If it fails, `release` still follows. `service` lives until `release` has returned. */
    bool (*start)(void *state, struct service *service, struct error *error);

    /*
     * Moves to `next`, all or nothing. service->config is still the old one, which is freed if this
     * succeeds, so nothing may point into it afterwards. A failure is logged and `next` is freed.
     */
    bool (*reload)(void *state, const struct config *next, struct error *error);

    /* Begins an orderly stop, which the service ends with service_stopped, at once or later. */
    void (*stop)(void *state);

    /*
     * Frees everything and closes every handle, whatever is still going on. The loop then runs the
     * close callbacks; `state` is freed after them.
     */
    void (*release)(void *state);

    /* Adds the service's checks. A service that is stopping is never ready. */
    void (*readiness)(void *state, struct health *health);
    void (*metrics)(void *state, struct buffer *out);

    /* The service's own routes on the admin port. Their handlers' context is `state`. */
    const struct http_route *admin;
};

int service_main(const struct service_definition *definition, int argc, char **argv);

/* The orderly stop is complete. `release` follows from the loop, not inside this call. */
void service_stopped(struct service *service);

/* The service cannot go on: logs the error, skips `stop`, and exits as a failed start would. */
void service_fail(struct service *service, const struct error *error);

/* Answers 200 or 503 with the report, and frees it. */
void service_respond_health(struct http_request *request, struct health *health);

/* Answers /q/health/live and /q/health/ready, for a service that offers them on a second port. */
bool service_answer_health(struct service *service, struct http_request *request);
