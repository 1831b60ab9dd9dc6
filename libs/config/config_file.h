/* A file that a configuration was read from, or that it names, as it was at the time. */
#pragma once

#include "base/arena.h"

struct config_file {
    const char *path;
    uint64_t fingerprint; /* file_fingerprint with the seed 0, from before it was read */
    bool blank;           /* it was read with smsg.properties, and gave no value */
};

/* Each path once. */
struct config_files {
    struct config_file *items;
    size_t count;
};

/* NULL if the path is not listed. */
struct config_file *config_files_find(struct config_files files, const char *path);

/*
 * Lists the file unless it is listed, and returns its entry, which lives until the next call. NULL
 * past the first thousand. `path` must live in `arena`.
 */
struct config_file *config_files_add(struct config_files *files, const char *path,
                                     struct arena *arena);
