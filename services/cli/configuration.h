/* All three configuration files, loaded by the code that the services use. */
#pragma once

#include "accounts/credentials.h"
#include "config/config.h"
#include "routing/routing.h"

#include <stdio.h>

struct configuration {
    struct config *config;
    struct credentials *credentials; /* these two are NULL if their file has an error */
    struct routing *routing;
    struct problems problems;
};

/* False if there is an error among the problems. Free it either way. */
MUST_CHECK bool configuration_load(struct configuration *configuration, const char *directory);
void configuration_free(struct configuration *configuration);

/* One line for each problem, with its file, line and cause. */
void configuration_print_problems(const struct configuration *configuration, FILE *out);
