/* All that the page shows unasked, as docs/console.md describes it. It touches no backend. */
#pragma once

#include "server/store.h"

#include <jansson.h>

/* The caller releases it. */
json_t *overview_of(struct store *store);
