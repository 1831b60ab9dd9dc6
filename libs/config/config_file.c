#include "config/config_file.h"

#include "base/file.h"

enum {
    MOST_FILES = 1000,
};

struct config_file *config_files_find(struct config_files files, const char *path)
{
    EACH(file, files) {
        if (strcmp(file->path, path) == 0)
            return file;
    }
    return NULL;
}

struct config_file *config_files_add(struct config_files *files, const char *path,
                                     struct arena *arena)
{
    struct config_file *file = config_files_find(*files, path);
    if (file != NULL || files->count == MOST_FILES)
        return file;
    file = ARRAY_ADD(arena, *files);
    *file = (struct config_file){.path = path, .fingerprint = file_fingerprint(path, 0)};
    return file;
}
