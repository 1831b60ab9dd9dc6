#include "cli/programs/sibling.h"

#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

char *sibling_find(const char *name, struct error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (self == NULL) {
        error_set(error, ERROR_UNAVAILABLE, "cannot resolve /proc/self/exe: %s", strerror(errno));
        return NULL;
    }
    char *path = string_format("%s/sendium-%s", dirname(self), name);
    free(self);
    if (access(path, X_OK) == 0)
        return path;
    error_set(error, ERROR_NOT_FOUND, "cannot run %s: %s", path, strerror(errno));
    free(path);
    return NULL;
}
