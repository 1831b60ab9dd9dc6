/* An import in progress, and how its lines are written. Private to this library. */
#pragma once

#include "kannel/import.h"
#include "kannel/setting.h"

/* A provider that the rules may name. */
struct provider {
    const char *name;
    struct kannel_group *group;
    int64_t instances;
    double rate; /* of each instance; 0 if it has no limit */
};

struct login {
    const char *name;
    struct kannel_group *group;
};

/* Texts by text. NULL is an empty one. */
struct dictionary;

struct draft {
    struct kannel_conf *conf;
    struct arena *arena;
    struct imported *imported;
    struct kannel_group *core, *smsbox; /* empty if the file has none */
    ARRAY(struct provider) providers;
    ARRAY(struct login) logins;
    struct dictionary *names; /* of instances and tables */
    struct dictionary *pools; /* by the roles of the providers */
    uint64_t steps;           /* that draft_afford has granted */
};

/* Both texts must outlive the dictionary. */
void dictionary_add(struct dictionary **dictionary, const char *key, const char *value);
const char *dictionary_find(struct dictionary *dictionary, const char *key);
void dictionary_free(struct dictionary **dictionary);

/*
 * Asked before work that grows faster than the file does. False, with an error at `place` the first
 * time, once there has been too much of it.
 */
MUST_CHECK bool draft_afford(struct draft *draft, uint64_t steps, struct place place);

/* A name like `wish` that suits an instance or a table, and that no other has. */
const char *draft_name(struct draft *draft, const char *wish);

/* Appends `key=value` to the properties, under the instance unless that is NULL. */
void draft_set(struct draft *draft, const char *instance, const char *key, const char *value);
void draft_set_number(struct draft *draft, const char *instance, const char *key, int64_t number);

/* Begins an instance, and returns its name. */
const char *draft_instance(struct draft *draft, const char *wish, const char *type, bool enabled);

/* An expression that matches just this text, and that a rule can hold. */
const char *draft_literal(struct draft *draft, const char *text);

/* The conditions of a rule. A zeroed struct has none, and always holds. */
struct conditions {
    struct buffer attributes, comparisons, values;
};

/* `value` must be fit for a rule: not empty, with no "~~" and nothing odd at its end. */
void conditions_add(struct conditions *conditions, const char *attribute, const char *comparison,
                    const char *value);

/* That the attribute is, or is not, this text, which may be any. */
void conditions_add_text(struct draft *draft, struct conditions *conditions, const char *attribute,
                         bool equal, const char *text);

/* That the recipient starts with the prefix as Kannel sees it, for whom +44 is not 44. */
void conditions_add_prefix(struct conditions *conditions, const char *prefix);

/* Appends the rule to `out`, and empties the conditions, which may be NULL. */
void rule_write(struct buffer *out, const char *target, struct conditions *conditions);
