/* The simulator's command line. */
#pragma once

#include "command/command.h"

struct simulator_options {
    const char *host;
    long port;
    const char *system_id; /* NULL accepts any, as does a NULL password */
    const char *password;
    const char *tls_certificate;
    const char *tls_key;
    long delay;
    long receipt_delay;
    long rate; /* 0: no limit */
    long reject_percent;
    long reject_status;
    long undelivered_percent;
};

extern const struct command simulator_command;

/* The options point into the invocation's arguments. */
MUST_CHECK bool simulator_options_read(const struct invocation *invocation,
                                       struct simulator_options *options, struct error *error);
