#include "tools/tool.h"

#include "backends/file/file.h"
#include "backends/file/maintenance.h"
#include "base/file.h"
#include "config/data_directory.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

enum exit_status tool_run(const struct invocation *invocation,
                          bool (*job)(struct tool *tool, struct error *error))
{
    struct error error;
    struct problems problems = {0};
    struct config *config = config_load(invocation->directory, &problems);
    bool done = problems_check(&problems, &error);
    problems_free(&problems);

    struct tool tool = {.invocation = invocation, .config = config, .lock = -1};
    if (done) {
        data_directory_follow(config);
        tool.settings = &config->settings;
        log_configure("store", config->settings.log.level,
                      config->settings.log.format == LOG_FORMAT_JSON);
        done = job(&tool, &error);
    }
    if (tool.scratch != NULL && nftw(tool.scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS))
        log_warning("cannot remove %s: %s", tool.scratch, strerror(errno));
    if (tool.lock >= 0)
        close(tool.lock);
    arena_free(&tool.arena);
    config_free(config);
    return done ? EXIT_DONE : command_fail(invocation, &error);
}

bool tool_lock(struct tool *tool, struct error *error)
{
    /* A restore into another directory is a way to move, but only an absolute path shows intent. */
    const struct config *config = tool->config;
    if (config->paths.relative_data != NULL && !data_directory_check(config, error))
        return false;
    tool->lock = directory_claim(tool->settings->storage.path, error);
    return tool->lock >= 0;
}

const char *tool_database(struct tool *tool, const char *directory)
{
    return arena_format(&tool->arena, "%s/" FILE_DATABASE_NAME, directory);
}

bool tool_open_copy(struct tool *tool, const char *original, struct durable_store *store,
                    struct error *error)
{
    struct settings settings = *tool->settings;
    if (!directory_create(settings.storage.path, error))
        return false;
    tool->scratch =
        mkdtemp((char *)arena_format(&tool->arena, "%s/scratch-XXXXXX", settings.storage.path));
    if (tool->scratch == NULL)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot write in %s: %s", settings.storage.path,
                    strerror(errno));
    settings.storage.path = tool->scratch;
    if (!file_database_copy(original, tool_database(tool, tool->scratch), error))
        return false;
    if (!durable_store_open(store, BACKEND_FILE, &settings))
        *error = store->failure;
    return store->backend != NULL;
}
