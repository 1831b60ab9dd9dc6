/*
 * Takes the settings of a group, and records on each what became of it. Whatever nobody takes is
 * reported as dropped. A value of the wrong form is an error in the configuration's problems.
 */
#pragma once

#include "kannel/conf.h"
#include "syntax/values.h"

/* Walks the groups of one type. */
#define EACH_GROUP(group, conf, wanted) \
    EACH(group, (conf)->groups)         \
        if (strcmp((group)->type, wanted) == 0)

/* The last of that name, which is the one that counts, now marked as carried. Or NULL. */
struct kannel_setting *setting_take(struct kannel_group *group, const char *name);

/* The same, with an error if it is absent. */
struct kannel_setting *setting_require(struct kannel_conf *conf, struct kannel_group *group,
                                       const char *name);

/* Says why a setting is not carried as it is. No reason may quote a value. Takes NULL too. */
void setting_remark(struct kannel_conf *conf, struct kannel_setting *setting, enum kannel_fate fate,
                    const char *format, ...) PRINTF_LIKE(4, 5);

/* Gives every setting of the group this fate and reason, in place of any earlier. */
void group_leave_out(struct kannel_group *group, enum kannel_fate fate, const char *why);

/* These take NULL too, and return `absent` or false for it. */
int64_t setting_number(struct kannel_conf *conf, const struct kannel_setting *setting,
                       int64_t least, int64_t most, int64_t absent);
double setting_rate(struct kannel_conf *conf, const struct kannel_setting *setting);
bool setting_is_true(struct kannel_conf *conf, struct kannel_setting *setting);

/* The entries between semicolons. As in Kannel they are not trimmed, and may be empty. */
struct string_list setting_list(struct kannel_conf *conf, const struct kannel_setting *setting);
