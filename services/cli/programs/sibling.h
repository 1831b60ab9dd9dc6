/* The programs that are installed beside `sendium`. */
#pragma once

#include "base/error.h"

/* The path of `sendium-NAME`, on the heap. NULL if it is not there or cannot be run. */
MUST_CHECK char *sibling_find(const char *name, struct error *error);
