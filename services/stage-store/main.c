#include "console/console.h"
#include "server/metrics.h"
#include "server/readiness.h"
#include "server/store.h"

int main(int argc, char **argv)
{
    static const struct service_definition definition = {
        .name = "stage-store",
        .summary = "Keeps every message from its acceptance to its end.",
        .state_size = sizeof(struct store),
        .start = store_start,
        .reload = store_reload,
        .stop = store_stop,
        .release = store_release,
        .readiness = store_readiness,
        .metrics = store_metrics,
        .admin = console_routes,
    };
    return service_main(&definition, argc, argv);
}
