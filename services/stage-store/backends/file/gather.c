#include "backends/file/gather.h"

#include "base/error.h"
#include "base/memory.h"

#include <sqlite3.h>
#include <string.h>

#define NAME "sendium-gather"

enum {
    PIECE_SIZE = 64 * 1024, /* SQLite's own layer takes less than 128 KiB in one write */
};

struct file_system {
    sqlite3_vfs vfs;
    sqlite3_vfs *real;
};

/* An open log stays the real layer's object, and only has our methods in place of its own. */
struct log {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    sqlite3_int64 offset;
    int size;
    char piece[PIECE_SIZE];
};

static struct log *log_of(const sqlite3_file *file)
{
    return (struct log *)(void *)file->pMethods;
}

static int flush(sqlite3_file *file)
{
    struct log *log = log_of(file);
    int size = log->size;
    log->size = 0;
    return size > 0 ? log->real->xWrite(file, log->piece, size, log->offset) : SQLITE_OK;
}

static int write_log(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    struct log *log = log_of(file);
    int status = offset == log->offset + log->size ? SQLITE_OK : flush(file);
    for (int done = 0; status == SQLITE_OK && done < size;) {
        if (log->size == 0)
            log->offset = offset + done;
        /* Pieces end on round offsets, where the kernel can keep each in one block of memory. */
        int room = PIECE_SIZE - (int)((offset + done) % PIECE_SIZE);
        int taken = MIN(size - done, room);
        memcpy(log->piece + log->size, (const char *)data + done, (size_t)taken);
        log->size += taken;
        done += taken;
        if (taken == room)
            status = flush(file);
    }
    return status;
}

static int read_log(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    int status = flush(file);
    return status == SQLITE_OK ? log_of(file)->real->xRead(file, data, size, offset) : status;
}

static int sync_log(sqlite3_file *file, int flags)
{
    int status = flush(file);
    return status == SQLITE_OK ? log_of(file)->real->xSync(file, flags) : status;
}

static int truncate_log(sqlite3_file *file, sqlite3_int64 size)
{
    int status = flush(file);
    return status == SQLITE_OK ? log_of(file)->real->xTruncate(file, size) : status;
}

static int measure_log(sqlite3_file *file, sqlite3_int64 *size)
{
    int status = flush(file);
    return status == SQLITE_OK ? log_of(file)->real->xFileSize(file, size) : status;
}

/* What is still gathered was never committed. */
static int close_log(sqlite3_file *file)
{
    struct log *log = log_of(file);
    file->pMethods = log->real;
    free(log);
    return file->pMethods->xClose(file);
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *granted)
{
    sqlite3_vfs *real = CONTAINER_OF(vfs, struct file_system, vfs)->real;
    int status = real->xOpen(real, path, file, flags, granted);
    if (status != SQLITE_OK || (flags & SQLITE_OPEN_WAL) == 0)
        return status;
    /* Otherwise SQLite pads a commit with a copy of its last page, which ends after the sync. */
    if ((file->pMethods->xDeviceCharacteristics(file) & SQLITE_IOCAP_POWERSAFE_OVERWRITE) == 0)
        return status;

    struct log *log = NEW(struct log);
    log->real = file->pMethods;
    log->methods = *log->real;
    log->methods.xWrite = write_log;
    log->methods.xRead = read_log;
    log->methods.xSync = sync_log;
    log->methods.xTruncate = truncate_log;
    log->methods.xFileSize = measure_log;
    log->methods.xClose = close_log;
    file->pMethods = &log->methods;
    return SQLITE_OK;
}

const char *gather_file_system(void)
{
    if (sqlite3_vfs_find(NAME) != NULL)
        return NAME;
    /* SQLite keeps it for the life of the process. */
    struct file_system *ours = NEW(struct file_system);
    ours->real = sqlite3_vfs_find(NULL);
    ours->vfs = *ours->real;
    ours->vfs.zName = NAME;
    ours->vfs.xOpen = open_file;
    ENSURE(sqlite3_vfs_register(&ours->vfs, false) == SQLITE_OK);
    return NAME;
}
