/* The values of a provider's keys that mean more than their form says. */
#pragma once

#include "base/error.h"
#include "syntax/values.h"

/* From 0 to 255, or negative as Sendium's signed bytes are written. */
MUST_CHECK bool octet_parse(const char *text, uint8_t *octet);

/* The name in "MESSAGE:name". Unset for any other value, and for NULL. */
struct bytes attribute_named_by(const char *value);

/* For the table of keys. Each is given the key's field. */
bool check_charset_map(const void *field, struct error *error);
bool check_coding_map(const void *field, struct error *error);
bool check_text_charset(const void *field, struct error *error);
bool check_priority_flag(const void *field, struct error *error);
