/*
 * Command lines, for a program that is a table of commands or is just one. This module parses the
 * options and writes the help.
 *
 * Results go to standard output and errors to standard error.
 */
#pragma once

#include "base/error.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_MISUSED = 2, /* bad usage or configuration */
};

enum {
    COMMAND_MOST_OPTIONS = 16,
};

struct command_option {
    const char *name;
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *help;
    bool required;
};

struct invocation {
    const char *name;    /* as the user types it, such as "sendium queue" */
    const char *product; /* as --version names it */
    const struct command *command;
    const char *directory; /* of the configuration */
    bool json;
    const char *values[COMMAND_MOST_OPTIONS]; /* by option: NULL if absent, "" for a switch */
    char **operands;                          /* ends with NULL */
};

struct command {
    const char *name;
    const char *summary;
    const char *notes; /* lines for the end of its help, or NULL */
    struct command_option options[COMMAND_MOST_OPTIONS];
    const char *operands; /* as help shows them; NULL if it takes none */
    size_t least_operands;
    size_t most_operands;
    bool reports;   /* it takes --json */
    bool delegates; /* another program reads its arguments, so they are all operands */
    enum exit_status (*run)(const struct invocation *invocation);
};

struct program {
    const char *name; /* as the user types it */
    const char *summary;
    const struct command *const *commands;
    size_t command_count;
};

int command_main(const struct program *program, int argc, char **argv);

/*
 * For a program without a table. Completes an invocation that has its first three fields. False if
 * there is nothing to run, as it has printed the help, the version or an error, and set `status`.
 */
MUST_CHECK bool command_parse(struct invocation *invocation, int argc, char **argv,
                              enum exit_status *status);

/* Prints the error, and returns the exit status that its kind calls for. */
MUST_CHECK enum exit_status command_fail(const struct invocation *invocation,
                                         const struct error *error);

/* Reads a whole number, in decimal or as 0x hex. `number` is kept if the option is absent. */
MUST_CHECK bool command_number(const struct invocation *invocation, size_t option, long least,
                               long most, long *number, struct error *error);
