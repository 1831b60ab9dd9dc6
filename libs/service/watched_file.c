#include "service/watched_file.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long a file must stay unchanged, by what is known of it. */
enum {
    STILL_IF_REPLACED = 100,
    STILL_IF_WRITTEN = 1 * SECOND,
    STILL_IF_CUT_SHORT = 2 * SECOND,
    STILL_IF_OPEN = 30 * SECOND, /* bounded, as a writer may never close it */
};

enum {
    HEAD_SIZE = 64 * 1024,
};

static void read_head(const char *path, struct buffer *head)
{
    buffer_clear(head);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return;
    uint8_t start[HEAD_SIZE];
    ssize_t size = pread(descriptor, start, sizeof(start), 0);
    buffer_append(head, bytes_at(start, (size_t)MAX(size, 0)));
    close(descriptor);
}

void watched_file_init(struct watched_file *file, const struct config_file *read)
{
    *file = (struct watched_file){
        .path = string_copy(read->path), .reported = read->fingerprint, .seen = read->fingerprint};
}

void watched_file_free(struct watched_file *file)
{
    free(file->path);
    buffer_free(&file->head);
}

void watched_file_accept(struct watched_file *file)
{
    struct stat status;
    if (file_fingerprint(file->path, 0) != file->reported || stat(file->path, &status) != 0)
        return;
    file->inode = status.st_ino;
    file->size = status.st_size;
    read_head(file->path, &file->head);
}

static bool is_start_of_old(const struct watched_file *file)
{
    struct buffer head = {0};
    read_head(file->path, &head);
    bool is_start = bytes_starts_with(buffer_bytes(&file->head), buffer_bytes(&head));
    buffer_free(&head);
    return is_start;
}

static int64_t stillness_needed(const struct watched_file *file, bool asked)
{
    struct stat status;
    if (stat(file->path, &status) != 0)
        return STILL_IF_CUT_SHORT;
    if (file->being_written)
        return STILL_IF_OPEN;
    bool in_place = file->written || status.st_ino == file->inode;
    if (status.st_size < file->size && (in_place || is_start_of_old(file)))
        return STILL_IF_CUT_SHORT;
    if (asked)
        return 0;
    return in_place ? STILL_IF_WRITTEN : STILL_IF_REPLACED;
}

int64_t watched_file_look(struct watched_file *file, bool asked, int64_t now)
{
    uint64_t fingerprint = file_fingerprint(file->path, 0);
    if (fingerprint != file->seen) {
        file->seen = fingerprint;
        file->seen_since = now;
    }
    /* One that was refused while it looked cut short is not waited for again. */
    if (file->seen == file->reported)
        return 0;
    return MAX(file->seen_since + stillness_needed(file, asked) - now, 0);
}
