/* The commands of `sendium store`, and the configuration, lock and scratch space of one run. */
#pragma once

#include "command/command.h"
#include "command/report.h"
#include "config/config.h"
#include "guard/guard.h"

struct tool {
    const struct invocation *invocation;
    const struct config *config;
    const struct settings *settings;
    struct arena arena;
    int lock;
    const char *scratch; /* a directory that is removed at the end; NULL if none was made */
};

extern const struct command backup_command;
extern const struct command restore_command;
extern const struct command verify_command;
extern const struct command migrate_command;
extern const struct command abandon_command;

/* Loads the configuration, does the job, and tidies up. */
enum exit_status tool_run(const struct invocation *invocation,
                          bool (*job)(struct tool *tool, struct error *error));

/* Keeps every stage-store out of the data directory. ERROR_OWNERSHIP while one runs. */
MUST_CHECK bool tool_lock(struct tool *tool, struct error *error);

/* The path of the database file in a directory. */
const char *tool_database(struct tool *tool, const char *directory);

/* Copies a database file into the scratch directory, within the data directory, and opens it. */
MUST_CHECK bool tool_open_copy(struct tool *tool, const char *original, struct durable_store *store,
                               struct error *error);
