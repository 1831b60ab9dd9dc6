/*
 * Perl-style regular expressions that match the whole of a UTF-8 text. Senders choose the texts,
 * so every match has a bound on its time and memory, and leaves nothing behind in its pattern.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct pattern;

enum match {
    MATCH_NO = false,
    MATCH_YES = true,
    MATCH_UNDECIDED, /* the bound was reached */
};

/* NULL, with the cause and its place, if the expression is malformed. */
struct pattern *pattern_compile(struct bytes expression, struct error *error);

void pattern_free(struct pattern *pattern);

/* Owns patterns and bounds their memory, as ten bytes can compile to 64 KiB. Zeroed, it is empty.
 */
struct pattern_set {
    struct pattern *first;
    size_t size;
};

/* As pattern_compile. They also fail once the set is full. */
const struct pattern *pattern_set_add(struct pattern_set *set, struct bytes expression,
                                      struct error *error);

/* One in which "." matches a line break too. */
const struct pattern *pattern_set_add_spanning(struct pattern_set *set, struct bytes expression,
                                               struct error *error);

/* A pattern that matches `text` literally, in either case of any alphabet. */
const struct pattern *pattern_set_add_caseless(struct pattern_set *set, struct bytes text,
                                               struct error *error);

void pattern_set_free(struct pattern_set *set);

/* A text that is not UTF-8, as an SMPP client's sender may be, is read as Latin-1. */
enum match pattern_match(const struct pattern *pattern, struct bytes text);

/* Checks a replacement: "$1" to "$9" name groups of the pattern, "$0" all of it, "$$" a dollar. */
MUST_CHECK bool pattern_accepts(const struct pattern *pattern, struct bytes replacement,
                                struct error *error);

/*
 * An accepted replacement, with the groups of `text`, which is known to match. Unset if it is far
 * longer than any message.
 */
struct bytes pattern_expand(const struct pattern *pattern, struct bytes text,
                            struct bytes replacement, struct arena *arena);
