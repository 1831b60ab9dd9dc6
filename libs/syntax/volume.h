/*
 * How much a file has been read as holding. A short file can stand for a great deal, through
 * aliases, defaults and other files, so its size alone bounds neither memory nor time.
 */
#pragma once

#include "base/macros.h"

enum {
    VOLUME_MOST_VALUES = 4000000,
    VOLUME_MOST_MIB = 32,
};

struct volume {
    size_t values;
    size_t bytes; /* of their text */
};

static inline void volume_add(struct volume *sum, struct volume more)
{
    sum->values += more.values;
    sum->bytes += more.bytes;
}

static inline bool volume_is_excessive(struct volume volume)
{
    return volume.values > VOLUME_MOST_VALUES || volume.bytes > (size_t)VOLUME_MOST_MIB << 20;
}
