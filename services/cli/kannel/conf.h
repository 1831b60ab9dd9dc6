/*
 * The syntax of kannel.conf, as Kannel 1.4.5 reads it: groups of "name = value" between blank
 * lines. It takes bytes, opens no file, and knows no name but `group` and `include`.
 */
#pragma once

#include "syntax/problems.h"

/* What an import made of a setting. A later value is the graver one. */
enum kannel_fate {
    FATE_UNREAD,
    FATE_CARRIED,
    FATE_DROPPED, /* it has no effect here */
    FATE_CHANGED, /* it has an effect, but not the same */
    FATE_BLOCKED, /* to drop it would let more through, so what it governs is stopped */
};

struct kannel_setting {
    const char *name;
    const char *value;
    struct place place;
    bool recoded; /* the value has characters beyond ASCII, from a file that is not UTF-8 */
    enum kannel_fate fate;
    const char *why; /* unless it is carried */
};

struct kannel_group {
    const char *type;
    ARRAY(struct kannel_setting) settings; /* in the order written, `group` among them */
};

/* Start from a zeroed struct with `problems` set, and release its arena. */
struct kannel_conf {
    struct arena arena;
    struct problems *problems;
    ARRAY(struct kannel_group) groups;
    struct kannel_group open; /* the group whose end has not come yet */

    size_t values; /* settings, and the entries of their lists */

    /* Passes what an `include` line names to kannel_conf_parse. If NULL, the line is an error. */
    void (*include)(struct kannel_conf *conf, const char *path, struct place place);
};

/*
 * Adds the groups in `content`. An included file continues the open group, and the end of any file
 * ends it. A bad line is reported and left out. `name` must live as long as `conf`.
 */
void kannel_conf_parse(struct kannel_conf *conf, const char *name, struct bytes content);
