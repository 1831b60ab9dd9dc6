#include "base/log.h"
#include "simulator/smsc.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

static void on_signal(uv_signal_t *watcher, int number)
{
    (void)number;
    smsc_stop(watcher->data);
}

static int run(const struct simulator_options *options)
{
    static const int stop_signals[] = {SIGINT, SIGTERM};
    uv_signal_t watchers[COUNT_OF(stop_signals)];
    uv_loop_t *loop = uv_default_loop();
    struct smsc smsc;
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(watchers); i++) {
        uv_signal_init(loop, &watchers[i]);
        watchers[i].data = &smsc;
        uv_signal_start(&watchers[i], on_signal, stop_signals[i]);
        uv_unref((uv_handle_t *)&watchers[i]);
    }

    struct error error;
    bool started = smsc_start(&smsc, loop, options, &error);
    if (started) {
        uv_run(loop, UV_RUN_DEFAULT);
        log_info("stopped: %" PRIu64 " accepted, %" PRIu64 " refused, %" PRIu64 " receipts taken",
                 smsc.accepted, smsc.refused, smsc.receipts);
    } else {
        log_error("%s", error.text);
    }

    for (size_t i = 0; i < COUNT_OF(watchers); i++)
        uv_close((uv_handle_t *)&watchers[i], NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    return started ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **arguments)
{
    struct invocation invocation = {
        .name = "sendium simulator", .product = "sendium-simulator", .command = &simulator_command};
    enum exit_status status;
    if (!command_parse(&invocation, count, arguments, &status))
        return (int)status;
    struct simulator_options options;
    struct error error;
    if (!simulator_options_read(&invocation, &options, &error))
        return (int)command_fail(&invocation, &error);
    log_configure("simulator", LOG_LEVEL_INFO, false);
    return run(&options);
}
