/* The admin port: health and metrics. */
#include "service/process.h"
#include "service/runner.h"

#include <sys/resource.h>

enum {
    BUILD,
    READY,
    START_TIME,
    CPU_TIME,
    RESIDENT_MEMORY,
    OPEN_DESCRIPTORS,
    MOST_DESCRIPTORS,
    RELOADS,
    RELOAD_FAILED
};

static const struct metric_family families[] = {
    [BUILD] = {"sendium_build_info",
               METRIC_GAUGE,
               "Always 1; the labels name the program.",
               {"service", "version"}},
    [READY] = {"sendium_ready", METRIC_GAUGE, "1 while /q/health/ready answers 200.", {0}},
    [START_TIME] = {"sendium_process_start_time_seconds",
                    METRIC_GAUGE,
                    "When the process started, since the Unix epoch.",
                    {0}},
    [CPU_TIME] = {"sendium_process_cpu_seconds_total",
                  METRIC_COUNTER,
                  "User and system time that the process has used.",
                  {0}},
    [RESIDENT_MEMORY] = {"sendium_process_resident_memory_bytes",
                         METRIC_GAUGE,
                         "Memory that the process occupies.",
                         {0}},
    [OPEN_DESCRIPTORS] = {"sendium_process_open_fds",
                          METRIC_GAUGE,
                          "File descriptors that are open.",
                          {0}},
    [MOST_DESCRIPTORS] = {"sendium_process_max_fds",
                          METRIC_GAUGE,
                          "The limit on open file descriptors.",
                          {0}},
    [RELOADS] = {"sendium_config_reloads_total",
                 METRIC_COUNTER,
                 "Attempts to reload the configuration.",
                 {"outcome"}},
    [RELOAD_FAILED] = {"sendium_config_last_reload_failed",
                       METRIC_GAUGE,
                       "1 while the files on disk are refused and older ones are in force.",
                       {0}},
};

static int64_t milliseconds_of(struct timeval time)
{
    return time.tv_sec * 1000 + time.tv_usec / 1000;
}

static void check_readiness(const struct runner *runner, struct health *health)
{
    if (runner->definition->readiness != NULL)
        runner->definition->readiness(runner->state, health);
    if (runner->stopping)
        health_add_check(health, "sendium-running", false, "stopping");
}

static void write_common_metrics(const struct runner *runner, struct buffer *out)
{
    metric_describe(out, &families[BUILD]);
    metric_sample(out, &families[BUILD], LABELS(runner->definition->name, SENDIUM_VERSION), 1);
    struct health health = {0};
    check_readiness(runner, &health);
    metric_write(out, &families[READY], health_is_up(&health));
    health_free(&health);

    metric_describe(out, &families[START_TIME]);
    metric_sample_seconds(out, &families[START_TIME], NULL, runner->started_at);
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) == 0) {
        metric_describe(out, &families[CPU_TIME]);
        metric_sample_seconds(out, &families[CPU_TIME], NULL,
                              milliseconds_of(usage.ru_utime) + milliseconds_of(usage.ru_stime));
    }
    size_t resident;
    if (uv_resident_set_memory(&resident) == 0)
        metric_write(out, &families[RESIDENT_MEMORY], resident);
    uint64_t open, most;
    if (process_count_descriptors(&open, &most)) {
        metric_write(out, &families[OPEN_DESCRIPTORS], open);
        metric_write(out, &families[MOST_DESCRIPTORS], most);
    }

    metric_describe(out, &families[RELOADS]);
    metric_sample(out, &families[RELOADS], LABELS("success"), runner->reloads);
    metric_sample(out, &families[RELOADS], LABELS("error"), runner->failed_reloads);
    metric_write(out, &families[RELOAD_FAILED], runner->last_reload_failed);
}

static void respond(struct http_request *request, unsigned status, const char *content_type,
                    struct buffer *body)
{
    http_respond(request, &(struct http_response){.status = status,
                                                  .content_type = content_type,
                                                  .body = buffer_bytes(body)});
    buffer_free(body);
}

static void answer_metrics(void *context, struct http_request *request)
{
    const struct runner *runner = context;
    struct buffer body = {0};
    write_common_metrics(runner, &body);
    if (runner->definition->metrics != NULL)
        runner->definition->metrics(runner->state, &body);
    respond(request, 200, "text/plain; version=0.0.4; charset=utf-8", &body);
}

void service_respond_health(struct http_request *request, struct health *health)
{
    struct buffer body = {0};
    health_write_json(health, &body);
    respond(request, health_is_up(health) ? 200 : 503, HTTP_JSON, &body);
    health_free(health);
}

static void answer_live(void *context, struct http_request *request)
{
    (void)context;
    service_respond_health(request, &(struct health){0});
}

static void answer_ready(void *context, struct http_request *request)
{
    struct health health = {0};
    check_readiness(context, &health);
    service_respond_health(request, &health);
}

bool service_answer_health(struct service *service, struct http_request *request)
{
    static const struct http_route routes[] = {
        {NULL, "/q/health", answer_ready},
        {NULL, "/q/health/ready", answer_ready},
        {NULL, "/q/health/live", answer_live},
        {0},
    };
    return http_route_follow(routes, CONTAINER_OF(service, struct runner, service), request);
}

void runner_answer_admin(void *context, struct http_request *request)
{
    static const struct http_route common[] = {{NULL, "/q/metrics", answer_metrics}, {0}};
    struct runner *runner = context;
    const struct http_route *own = runner->definition->admin;
    if (http_route_follow(common, runner, request) ||
        service_answer_health(&runner->service, request) ||
        (own != NULL && http_route_follow(own, runner->state, request)))
        return;
    http_respond_text(request, 404, "Not found; try /q/health/live, /q/health/ready or /q/metrics");
}
