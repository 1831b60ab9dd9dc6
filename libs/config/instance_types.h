/* The types of instance, and the keys of each. Private to this library. */
#pragma once

#include "config/instance.h"
#include "syntax/key.h"

#define INSTANCE_DEFAULT_PREFIX "outSms.default."

struct instance_description {
    const char *name;
    struct key_table keys;
};

extern const struct instance_description instance_types[INSTANCE_TYPE_COUNT];

/* The keys that every type has, other than `type`. */
extern const struct key_table instance_common_keys;
