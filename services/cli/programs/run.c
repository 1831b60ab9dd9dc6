#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/programs/supervisor.h"

static enum exit_status run(const struct invocation *invocation)
{
    struct configuration configuration;
    if (!configuration_load(&configuration, invocation->directory)) {
        configuration_print_problems(&configuration, stderr);
        configuration_free(&configuration);
        return EXIT_MISUSED;
    }
    const struct settings *settings = &configuration.config->settings;
    log_configure("supervisor", settings->log.level, settings->log.format == LOG_FORMAT_JSON);
    int64_t shutdown_timeout = settings->shutdown_timeout;
    configuration_free(&configuration);
    (void)setenv("SENDIUM_WARNINGS_FROM", "stage-store", true); /* or all four would give each */
    return supervisor_run(invocation->directory, shutdown_timeout);
}

const struct command run_command = {
    .name = "run",
    .summary = "Run the four services, and restart any that dies, until SIGTERM or SIGINT",
    .run = run,
};
