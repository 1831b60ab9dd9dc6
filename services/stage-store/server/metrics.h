/* The store's metrics, from the report of its last step. */
#pragma once

#include "base/buffer.h"

void store_metrics(void *state, struct buffer *out);
