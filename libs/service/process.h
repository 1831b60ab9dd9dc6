/* A service's dealings with the operating system and with whatever started it. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>

/* Raises the limit on descriptors, and turns SIGPIPE and SIGXFSZ into errors of the write. */
void process_prepare(void);

/* Holds SIGHUP back, or lets it through. Until it has a handler it would end the process. */
void process_defer_hangup(bool defer);

/* How many descriptors are open, and how many may be. False if /proc cannot be read. */
MUST_CHECK bool process_count_descriptors(uint64_t *open, uint64_t *most);

/* Sends a state such as "READY=1" to $NOTIFY_SOCKET, if there is one, as sd_notify(3) does. */
void process_notify(const char *state);
