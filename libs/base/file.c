#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
};

static bool system_failure(struct error *error, const char *action, const char *path)
{
    enum error_kind kind = errno == ENOENT                      ? ERROR_NOT_FOUND
                           : errno == ENOSPC || errno == EDQUOT ? ERROR_CAPACITY
                                                                : ERROR_UNAVAILABLE;
    return FAIL(error, kind, "cannot %s %s: %s", action, path, strerror(errno));
}

static bool read_all(int descriptor, const char *path, size_t limit, struct buffer *content,
                     struct error *error)
{
    for (size_t total = 0; total <= limit;) {
        ssize_t size = read(descriptor, buffer_reserve(content, READ_SIZE), READ_SIZE);
        if (size == 0)
            return true;
        if (size < 0 && errno != EINTR)
            return system_failure(error, "read", path);
        content->size += (size_t)MAX(size, 0);
        total += (size_t)MAX(size, 0);
    }
    return FAIL(error, ERROR_INVALID, "%s is larger than the limit of %zu bytes", path, limit);
}

static bool read_path(const char *path, bool may_wait, size_t limit, struct buffer *content,
                      struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (may_wait ? 0 : O_NONBLOCK));
    if (descriptor < 0)
        return system_failure(error, "read", path);
    struct stat status;
    bool done = !may_wait && fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode)
                    ? FAIL(error, ERROR_INVALID, "%s is a pipe; it must be a file", path)
                    : read_all(descriptor, path, limit, content, error);
    close(descriptor);
    return done;
}

bool file_read(const char *path, size_t limit, struct buffer *content, struct error *error)
{
    return read_path(path, false, limit, content, error);
}

bool file_read_or_wait(const char *path, size_t limit, struct buffer *content, struct error *error)
{
    return read_path(path, true, limit, content, error);
}

bool file_write_all(int descriptor, struct bytes content)
{
    while (content.size > 0) {
        ssize_t size = write(descriptor, content.data, content.size);
        if (size < 0 && errno != EINTR)
            return false;
        content = bytes_skip(content, (size_t)MAX(size, 0));
    }
    return true;
}

bool file_create(const char *path, struct bytes content, struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return errno == EEXIST ? FAIL(error, ERROR_CONFLICT, "%s exists", path)
                               : system_failure(error, "write", path);
    bool done = file_write_all(descriptor, content) && fsync(descriptor) == 0
                    ? file_sync_parent(path, error)
                    : system_failure(error, "write", path);
    close(descriptor);
    if (!done)
        unlink(path);
    return done;
}

bool file_replace(const char *path, struct bytes content, struct error *error)
{
    char *draft = string_format("%s.new", path);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool done = descriptor >= 0 && file_write_all(descriptor, content) && fsync(descriptor) == 0 &&
                rename(draft, path) == 0;
    if (!done) {
        system_failure(error, "write", path);
        unlink(draft);
    }
    if (descriptor >= 0)
        close(descriptor);
    free(draft);
    return done && file_sync_parent(path, error);
}

uint64_t file_fingerprint(const char *path, uint64_t seed)
{
    struct stat file;
    if (stat(path, &file) != 0)
        file = (struct stat){0};
    const int64_t facts[] = {(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size,
                             file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    return bytes_hash(bytes_at(facts, sizeof(facts)), seed);
}

bool file_sync_parent(const char *path, struct error *error)
{
    char *copy = string_copy(path);
    const char *parent = dirname(copy);
    int descriptor = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool done =
        (descriptor >= 0 && fsync(descriptor) == 0) || system_failure(error, "sync", parent);
    if (descriptor >= 0)
        close(descriptor);
    free(copy);
    return done;
}

bool directory_create(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        return S_ISDIR(status.st_mode) ||
               FAIL(error, ERROR_INVALID, "%s exists and is not a directory", path);
    }

    char *copy = string_copy(path);
    const char *parent = dirname(copy);
    bool done = strcmp(parent, path) == 0 || directory_create(parent, error);
    free(copy);
    if (!done)
        return false;
    if (mkdir(path, 0700) != 0)
        return errno == EEXIST || system_failure(error, "create the directory", path);
    return file_sync_parent(path, error);
}

int file_lock(const char *path, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0 && errno == EISDIR)
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return descriptor;

    if (errno == EWOULDBLOCK)
        error_set(error, ERROR_OWNERSHIP, "ownership error: another process owns %s; stop it first",
                  path);
    else
        system_failure(error, "lock", path);
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

int directory_claim(const char *path, struct error *error)
{
    struct stat status;
    if (geteuid() == 0 && stat(path, &status) == 0 && status.st_uid != 0) {
        error_set(error, ERROR_INVALID,
                  "%s belongs to user %u, who could not open what root writes there; run this as "
                  "that user",
                  path, status.st_uid);
        return -1;
    }
    return directory_create(path, error) ? file_lock(path, error) : -1;
}
