/*
 * A YAML file as a tree.
 *
 * libyaml parses. Its own loader is not used, as that takes quadratic time over anchors and
 * nesting, and sets no bound on what aliases stand for.
 */
#pragma once

#include "syntax/problems.h"

enum node_kind {
    NODE_NULL, /* "", "~" or "null", without quotes */
    NODE_SCALAR,
    NODE_SEQUENCE,
    NODE_MAPPING,
};

/* An alias is a copy of the node that it names, with the same children. */
struct node {
    struct bytes text;  /* followed by a NUL; unset for a sequence or a mapping */
    struct node *first; /* the items, or each key and then its value */
    struct node *next;
    unsigned line;
    uint8_t kind; /* enum node_kind */
    bool anchored;
};

/*
 * Parses decoded text (text_file.h) into `arena`, and gives a sequence of its documents. NULL, with
 * an error under `name`, if it is malformed or holds too much (volume.h).
 */
const struct node *yaml_tree_parse(const char *name, struct bytes text, struct arena *arena,
                                   struct problems *problems);
