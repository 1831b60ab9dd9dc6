/*
 * Java's properties syntax: "=", ":" or a blank after the key, "#" and "!" comments, backslash
 * escapes and continued lines. Blanks at the end of a value are dropped unless they are escaped.
 */
#pragma once

#include "base/buffer.h"
#include "syntax/problems.h"

struct property {
    const char *key;
    const char *value;
    struct place place;
    unsigned overrides;  /* an earlier line that gives the key another value, or 0 */
    bool lost_backslash; /* the value had one before a character that needs no escape */
    bool taken;          /* somebody has acted on it, or reported it */
};

/* Sorted by key. Of a key that is given twice, the last counts. */
struct properties {
    struct property *items;
    size_t count;
};

/* Parses decoded text (text_file.h) into `arena`. A bad line is reported and left out. */
struct properties properties_parse(const char *name, struct bytes text, struct arena *arena,
                                   struct problems *problems);

/* Puts in order what was gathered by other means. */
void properties_sort(struct properties *properties);

/* NULL if the key is not there. */
struct property *properties_find(const struct properties *properties, const char *key);

/* The run of properties whose keys start with `prefix`. */
struct properties properties_under(const struct properties *properties, const char *prefix);

/* Appends a line from which properties_parse reads this value. The key needs no escapes. */
void properties_append(struct buffer *out, const char *key, const char *value);
