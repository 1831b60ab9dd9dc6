#include "tools/workshop.h"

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

enum exit_status workshop_run(const struct invocation *invocation,
                              bool (*job)(struct workshop *workshop, struct error *error))
{
    struct error error;
    struct problems problems = {0};
    struct config *config = config_load(invocation->directory, &problems);
    bool done = problems_check(&problems, &error);
    problems_free(&problems);

    struct workshop workshop = {.invocation = invocation, .config = config, .lock = -1};
    if (done) {
        data_directory_follow(config);
        workshop.settings = &config->settings;
        log_configure("store", config->settings.log.level,
                      config->settings.log.format == LOG_FORMAT_JSON);
        done = job(&workshop, &error);
    }
    if (workshop.scratch != NULL && nftw(workshop.scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS))
        log_warning("cannot remove %s: %s", workshop.scratch, strerror(errno));
    if (workshop.lock >= 0)
        close(workshop.lock);
    arena_free(&workshop.arena);
    config_free(config);
    return done ? EXIT_DONE : command_fail(invocation, &error);
}

bool workshop_lock(struct workshop *workshop, struct error *error)
{
    /* A restore into another directory is a way to move, but only an absolute path shows intent. */
    const struct config *config = workshop->config;
    if (config->paths.relative_data != NULL && !data_directory_check(config, error))
        return false;
    workshop->lock = directory_claim(workshop->settings->storage.path, error);
    return workshop->lock >= 0;
}

const char *workshop_database(struct workshop *workshop, const char *directory)
{
    return arena_format(&workshop->arena, "%s/" FILE_DATABASE_NAME, directory);
}

bool workshop_open_copy(struct workshop *workshop, const char *original, struct site *site,
                        struct error *error)
{
    struct settings settings = *workshop->settings;
    if (!directory_create(settings.storage.path, error))
        return false;
    workshop->scratch =
        mkdtemp((char *)arena_format(&workshop->arena, "%s/scratch-XXXXXX", settings.storage.path));
    if (workshop->scratch == NULL)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot write in %s: %s", settings.storage.path,
                    strerror(errno));
    settings.storage.path = workshop->scratch;
    if (!file_database_copy(original, workshop_database(workshop, workshop->scratch), error))
        return false;
    if (!site_open(site, BACKEND_FILE, &settings))
        *error = site->failure;
    return site->backend != NULL;
}
