#include "service/service.h"

#include "base/clock.h"
#include "command/command.h"
#include "config/data_directory.h"
#include "routing/routing.h"
#include "service/file_watch.h"
#include "service/process.h"
#include "service/runner.h"

#include <limits.h>
#include <unistd.h>

enum {
    ADMIN_CONNECTIONS = 256,
    STOP_MARGIN = 3 * SECOND, /* lets a service's own timeout end its stop before ours does */
    CLOSE_DEADLINE = 2 * SECOND,
};

/* False if there is nothing to run; the exit status then says whether that is an error. */
static bool read_arguments(struct runner *runner, int argc, char **argv)
{
    const struct command command = {
        .summary = runner->definition->summary,
        .notes = "SIGHUP reloads the configuration. SIGTERM and SIGINT stop the service in order.",
    };
    char *name = string_format("sendium-%s", runner->definition->name);
    struct invocation invocation = {.name = name, .product = name, .command = &command};
    enum exit_status status;
    bool runs = command_parse(&invocation, argc, argv, &status);
    runner->service.directory = invocation.directory;
    runner->exit_status = (int)status;
    free(name);
    return runs;
}

static uint16_t admin_port(const struct runner *runner)
{
    const struct settings *settings = &runner->config->settings;
    const struct {
        const char *service;
        uint16_t port;
    } ports[] = {
        {"ingress", settings->admin.ingress_port},
        {"stage-store", settings->admin.stage_store_port},
        {"router", settings->admin.router_port},
        {"dispatcher", settings->admin.dispatcher_port},
    };
    for (size_t i = 0; i < COUNT_OF(ports); i++) {
        if (strcmp(ports[i].service, runner->definition->name) == 0)
            return ports[i].port;
    }
    error_bug(__FILE__, __LINE__, "every service has an admin port");
}

static char *holder_name(const struct runner *runner)
{
    char host[HOST_NAME_MAX + 1] = "";
    (void)gethostname(host, sizeof(host) - 1);
    /* Port 0 would give several services one name, and unique matters more than stable. */
    if (admin_port(runner) == 0)
        return string_format("%s/%s/pid-%d", host, runner->definition->name, getpid());
    return string_format("%s/%s/%u", host, runner->definition->name, admin_port(runner));
}

/* Services that share a log leave it to one of them to warn of smsg.properties. */
static bool gives_warnings(const struct runner *runner)
{
    const char *chosen = getenv("SENDIUM_WARNINGS_FROM");
    return chosen == NULL || strcmp(chosen, runner->definition->name) == 0;
}

static bool drops_an_instance(const struct config *current, const struct config *next)
{
    EACH(instance, current->instances)
        if (instance_find(next->instances, bytes_of(instance->name)) == NULL)
            return true;
    return false;
}

/*
 * A router that refuses the new rules keeps the old ones, which may lead to the instance that is
 * dropped. So every service keeps that instance until the rules are sound without it.
 */
static bool check_rules(const struct config *current, const struct config *next,
                        struct error *error)
{
    /* A service on another machine than the router need not have the file. */
    if (!drops_an_instance(current, next) || access(next->paths.routing, R_OK) != 0)
        return true;
    struct problems problems = {0};
    routing_free(routing_load(next->paths.routing, next->instances, &problems));
    bool sound = problems_check(&problems, error);
    problems_free(&problems);
    return sound;
}

static bool may_follow(const struct config *current, const struct config *next, struct error *error)
{
    return config_check_successor(current, next, error) && check_rules(current, next, error);
}

static struct config *load_config(const struct runner *runner, struct error *error)
{
    const struct service_definition *definition = runner->definition;
    struct problems problems = {0};
    struct config *config = config_load(runner->service.directory, &problems);
    if (config != NULL && runner->config == NULL)
        log_configure(definition->name, config->settings.log.level,
                      config->settings.log.format == LOG_FORMAT_JSON);
    if (gives_warnings(runner))
        problems_log_warnings(&problems);

    ENSURE(problems_check(&problems, error) == (config != NULL));
    if (config == NULL || (runner->config != NULL && !may_follow(runner->config, config, error)) ||
        (definition->validate != NULL && !definition->validate(config, error))) {
        config_free(config);
        config = NULL;
    }
    problems_free(&problems);
    return config;
}

static void reload(void *context)
{
    struct runner *runner = context;
    const struct service_definition *definition = runner->definition;
    if (runner->stopping)
        return;

    struct error error;
    struct config *next = load_config(runner, &error);
    if (next != NULL)
        file_watch_follow(runner->files, next->paths.files);
    if (!file_watch_is_current(runner->files)) {
        /* Another save has begun, of which this may have read a part. */
        config_free(next);
        return;
    }
    runner->last_reload_failed =
        next == NULL || (definition->reload && !definition->reload(runner->state, next, &error));
    if (runner->last_reload_failed) {
        log_error("reload failed, so the old configuration stays: %s", error.text);
        runner->failed_reloads++;
        config_free(next);
        return;
    }
    config_free(runner->config);
    runner->service.config = runner->config = next;
    runner->reloads++;
    file_watch_accept(runner->files);

    if (gives_warnings(runner))
        settings_log_awaiting_restart(&runner->settings_at_start, &next->settings);
    log_info("configuration reloaded");
}

void service_stopped(struct service *service)
{
    CONTAINER_OF(service, struct runner, service)->stopping = true;
    uv_stop(service->loop);
}

static int exit_status_for(const struct error *error)
{
    bool misconfigured = error->kind == ERROR_INVALID || error->kind == ERROR_UNSUPPORTED;
    return misconfigured ? EXIT_MISUSED : EXIT_FAILURE;
}

void service_fail(struct service *service, const struct error *error)
{
    log_error("%s", error->text);
    CONTAINER_OF(service, struct runner, service)->exit_status = exit_status_for(error);
    service_stopped(service);
}

static void on_deadline(uv_timer_t *deadline)
{
    log_warning("stopping took too long; leaving the rest unfinished");
    uv_stop(deadline->loop);
}

static void begin_stop(struct runner *runner)
{
    const struct service_definition *definition = runner->definition;
    if (runner->stopping)
        return;
    runner->stopping = true;
    log_info("stopping");
    process_notify("STOPPING=1");

    int64_t deadline = definition->stop_deadline;
    if (deadline == 0)
        deadline = runner->config->settings.shutdown_timeout + STOP_MARGIN;
    uv_timer_start(&runner->deadline, on_deadline, (uint64_t)deadline, 0);
    if (definition->stop != NULL)
        definition->stop(runner->state);
    else
        service_stopped(&runner->service);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct runner *runner = handle->data;
    if (number != SIGHUP)
        begin_stop(runner);
    else if (!runner->stopping)
        file_watch_ask(runner->files);
}

static void open_loop(struct runner *runner)
{
    static const int numbers[COUNT_OF(runner->signals)] = {SIGHUP, SIGINT, SIGTERM};
    ENSURE(uv_loop_init(&runner->loop) == 0);
    runner->service.loop = &runner->loop;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(&runner->loop, &runner->signals[i]);
        runner->signals[i].data = runner;
        uv_signal_start(&runner->signals[i], on_signal, numbers[i]);
    }
    process_defer_hangup(false);
    uv_timer_init(&runner->loop, &runner->deadline);
    runner->files = file_watch_create(&runner->loop, reload, runner);
    file_watch_follow(runner->files, runner->config->paths.files);
    file_watch_accept(runner->files);
}

/* Runs the close callbacks. The signals are held to the end, so that a late one cannot kill us. */
static void close_loop(struct runner *runner)
{
    http_server_close(runner->admin);
    file_watch_destroy(runner->files);
    for (size_t i = 0; i < COUNT_OF(runner->signals); i++)
        uv_unref((uv_handle_t *)&runner->signals[i]);
    uv_update_time(&runner->loop);
    uv_timer_start(&runner->deadline, on_deadline, CLOSE_DEADLINE, 0);
    uv_unref((uv_handle_t *)&runner->deadline);
    /* A close callback may call service_stopped, which interrupts a run. */
    while (uv_run(&runner->loop, UV_RUN_DEFAULT) != 0 &&
           uv_is_active((uv_handle_t *)&runner->deadline))
        continue;

    for (size_t i = 0; i < COUNT_OF(runner->signals); i++) {
        int number = runner->signals[i].signum;
        uv_close((uv_handle_t *)&runner->signals[i], NULL);
        (void)signal(number, SIG_IGN);
    }
    uv_close((uv_handle_t *)&runner->deadline, NULL);
    uv_run(&runner->loop, UV_RUN_NOWAIT);
    if (runner->loop.active_reqs.count > 0) {
        /* Returning would wait for the thread, which would then write to a loop that is gone. */
        log_warning("exiting while a name is looked up or a password is checked");
        _exit(runner->exit_status);
    }
    if (uv_loop_close(&runner->loop) != 0)
        log_warning("a handle was left open");
}

static bool keeps_the_data(const struct runner *runner)
{
    return strcmp(runner->definition->name, "stage-store") == 0;
}

static bool start(struct runner *runner, struct error *error)
{
    if (!runner->definition->start(runner->state, &runner->service, error))
        return false;
    if (keeps_the_data(runner))
        data_directory_note(runner->config);
    struct http_server_options options = {
        .host = runner->config->settings.admin.host,
        .port = admin_port(runner),
        .most_connections = ADMIN_CONNECTIONS,
        .handler = runner_answer_admin,
        .context = runner,
    };
    runner->admin = http_server_open(&runner->loop, &options, error);
    if (runner->admin == NULL) {
        error_prefix(error, "sendium.%s.admin.port", runner->definition->name);
        return false;
    }
    log_info("version %s started; health and metrics are on %s:%u", SENDIUM_VERSION, options.host,
             http_server_port(runner->admin));
    process_notify("READY=1");
    return true;
}

static int report_start_failure(const struct error *error)
{
    log_error("cannot start: %s", error->text);
    return exit_status_for(error);
}

int service_main(const struct service_definition *definition, int argc, char **argv)
{
    struct runner runner = {.definition = definition, .started_at = clock_now()};
    if (!read_arguments(&runner, argc, argv))
        return runner.exit_status;
    log_configure(definition->name, LOG_LEVEL_INFO, false);
    process_prepare();
    process_defer_hangup(true);

    struct error error;
    runner.service.config = runner.config = load_config(&runner, &error);
    if (runner.config == NULL)
        return report_start_failure(&error);
    if (keeps_the_data(&runner) && !data_directory_check(runner.config, &error)) {
        config_free(runner.config);
        return report_start_failure(&error);
    }

    runner.settings_at_start = runner.config->settings.fingerprints;
    char *holder = holder_name(&runner);
    runner.service.holder = holder;
    runner.state = memory_allocate(1, definition->state_size);
    open_loop(&runner);
    if (start(&runner, &error))
        uv_run(&runner.loop, UV_RUN_DEFAULT);
    else
        runner.exit_status = report_start_failure(&error);

    runner.stopping = true;
    if (definition->release != NULL)
        definition->release(runner.state);
    close_loop(&runner);
    if (runner.exit_status == EXIT_SUCCESS)
        log_info("stopped");
    free(runner.state);
    free(holder);
    config_free(runner.config);
    return runner.exit_status;
}
