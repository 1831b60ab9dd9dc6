/*
 * Where values come from: the environment, then the properties file. It remembers which lines were
 * asked for, so that the others can be reported. Private to this library.
 */
#pragma once

#include "base/buffer.h"
#include "config/config_file.h"
#include "config/instance.h"
#include "config/settings.h"
#include "syntax/key.h"
#include "syntax/properties.h"
#include "syntax/volume.h"

/* Start from a zeroed struct with `arena`, `problems` and `files` set, and call lookup_open. */
struct lookup {
    const char *path;
    struct properties properties;
    struct properties environment; /* by the variables' names */
    struct arena *arena;
    struct problems *problems;
    struct config_files *files; /* which each `<key>.file` joins */
    uint64_t fingerprint;       /* of the values that lookup_fill has stored */
    struct volume volume;       /* of all that was found; once it is excessive, nothing more is */
    size_t guesses;
    bool switched_off;       /* the instance being read, in which a mistake can let nothing pass */
    struct buffer key, name; /* in which those to look for are put together */
};

void lookup_open(struct lookup *lookup);
void lookup_close(struct lookup *lookup);

/* The environment variable that overrides the key. It lives until the lookup's next call. */
const char *lookup_variable_name(struct lookup *lookup, const char *key);

/* The key's value, or the content of the file named by `<key>.file`. NULL if there is neither. */
const struct property *lookup_find(struct lookup *lookup, const char *key);

/* Where the key is set, or else the file as a whole. */
struct place lookup_place(struct lookup *lookup, const char *key);

/* Like key_nearest, for the first few thousand unknown keys. It is too slow for a million. */
const struct key *lookup_guess(struct lookup *lookup, struct key_table table, const char *name,
                               size_t most_edits);

/* lookup_find under each of `prefixes` (ended by NULL). The first that is set counts. */
const struct property *lookup_find_first(struct lookup *lookup, const char *const *prefixes,
                                         const char *name, bool takes_blank);

/* Fills each field of `target` by lookup_find_first, or else from its default. */
void lookup_fill(struct lookup *lookup, struct key_table table, const char *const *prefixes,
                 void *target);

/* The two halves of smsg.properties. The second is false if a limit made it stop early. */
void settings_read(struct lookup *lookup, struct settings *settings);
bool instances_read(struct lookup *lookup, struct instance_list *instances);
