/*
 * One file of the configuration, and whether a change to it is complete. Private to this library.
 *
 * No file says that it is whole, and half of one is often valid. So each sign of a save in progress
 * lengthens the time for which the file must stay unchanged before it is read.
 */
#pragma once

#include "base/buffer.h"
#include "config/config_file.h"

#include <sys/types.h>

struct watched_file {
    char *path;
    uint64_t reported; /* the fingerprint that the service has tried to load */
    uint64_t seen;     /* at the last look */
    int64_t seen_since;

    /* The kernel's word, where it gives one. */
    bool written;       /* in place, since it was last reported */
    bool being_written; /* and the writer has not closed it */

    /* The version in force. */
    ino_t inode;
    off_t size;
    struct buffer head;
};

void watched_file_init(struct watched_file *file, const struct config_file *read);
void watched_file_free(struct watched_file *file);

/* Takes the file as it is now to be the version in force. */
void watched_file_accept(struct watched_file *file);

/*
 * Looks at the file, and returns for how much longer it must stay as it is before it may be read.
 * If an operator has `asked` for a reload, only the signs of a save are waited for.
 */
int64_t watched_file_look(struct watched_file *file, bool asked, int64_t now);
