/* Bytes from outside, as JSON. */
#pragma once

#include "base/bytes.h"

#include <jansson.h>

/* A JSON string. If `text` is not UTF-8, "?" stands for each byte beyond ASCII. */
json_t *json_text(struct bytes text);

/* The same, but null if `text` is empty. */
json_t *json_text_or_null(struct bytes text);
