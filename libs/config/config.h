/*
 * smsg.properties, loaded: our settings, the instances, and where the other two files are.
 *
 * A key's value comes from the environment, else from the file, else from its default. A loaded
 * configuration never changes and owns all that it points to; a reload makes a new one.
 */
#pragma once

#include "config/config_file.h"
#include "config/instance.h"
#include "config/settings.h"

struct config_paths {
    const char *directory;
    const char *properties;
    const char *credentials;
    const char *routing;
    struct config_files files; /* those three, and the files that keys name */
    const char *relative_data; /* the data path as it was written, unless that is absolute */
    bool socket_is_in_data;    /* sendium.rpc.url is not set */
};

struct config {
    struct arena arena;
    struct config_paths paths;
    struct settings settings;
    struct instance_list instances;
    size_t instance_errors; /* how many of config_inspect's errors left the settings sound */
};

/* `given` unless it is NULL; then $SENDIUM_CONF_DIR, or else "conf". */
const char *config_directory(const char *given);

/* NULL if it added an error to `problems`. */
MUST_CHECK struct config *config_load(const char *directory, struct problems *problems);

/*
 * For a caller that goes on to check the other files: a configuration is returned even after
 * errors, with the default in place of each bad value.
 */
struct config *config_inspect(const char *directory, struct problems *problems) NEVER_NULL;

/* config_load of `content` in place of the file. */
MUST_CHECK struct config *config_parse(struct bytes content, struct problems *problems);

/*
 * Fails if a file that gave values to `current` is empty in `next`. That is a save that has not
 * ended, or one that failed, and following it would drop every provider or password.
 */
MUST_CHECK bool config_check_successor(const struct config *current, const struct config *next,
                                       struct error *error);

/* Takes NULL too. */
void config_free(struct config *config);
