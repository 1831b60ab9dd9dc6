/*
 * Keeps the four services running on one machine.
 *
 * They start one by one, the stage-store first; each says that it has started as sd_notify(3) does.
 * When all have, the supervisor says the same to whatever started it.
 * One that fails its first start ends the run with its exit status. Later, one that dies is started
 * again with back-off for as long as it takes, because the others still hold messages.
 *
 * SIGHUP is passed on. SIGTERM and SIGINT stop the services one by one, the stage-store last, and a
 * second such signal kills them. If the supervisor is killed, the kernel kills them.
 */
#pragma once

#include "cli/commands.h"

#include <stdint.h>

/* `shutdown_timeout` is the services' own; one that far outlasts it is killed. */
enum exit_status supervisor_run(const char *directory, int64_t shutdown_timeout);
