/*
 * A row of a settings table: a key, the form of its value, and the field that receives it.
 *
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum {
    TYPO_MOST_EDITS = 2,
};

/* Each with the type of its field. */
enum key_form {
    KEY_TEXT,      /* const char * */
    KEY_VERBATIM,  /* const char *, where blank does not mean the default */
    KEY_PATTERN,   /* const char *: a regular expression */
    KEY_URL,       /* const char *: http or https */
    KEY_BOOLEAN,   /* bool */
    KEY_CHOICE,    /* an enum, whose values index `choices` */
    KEY_INTEGER,   /* an unsigned integer of any size, or an int64_t */
    KEY_DURATION,  /* int64_t; a bare number counts in `unit`, if there is one */
    KEY_SIZE,      /* int64_t */
    KEY_RATE,      /* double */
    KEY_STRINGS,   /* struct string_list */
    KEY_INTEGERS,  /* struct integer_list */
    KEY_PAIRS,     /* struct pair_list */
    KEY_ENDPOINTS, /* struct endpoint_list */
    KEY_CIDRS,     /* struct cidr_list */
    KEY_TLVS,      /* struct tlv_list */
    KEY_FORM_COUNT,
};

struct key {
    const char *name;
    size_t offset;
    size_t size;
    enum key_form form;
    const char *fallback; /* the default, as it would be written; NULL leaves the field zero */
    int64_t least;
    int64_t most; /* 0: what the field holds. For a text, its length in bytes */
    int64_t unit;
    bool strict;    /* a port, a security switch or a key that Sendium lacks: no bad value passes */
    bool restricts; /* without it more would pass, so in an instance that is on it must be right */
    const char *const *choices; /* ended by NULL */
    /* Optional: judges the field once it is filled. The error says what was expected. */
    bool (*check)(const void *field, struct error *error);
};

struct key_table {
    const struct key *items;
    size_t count;
};

/* KEY(type, name, field, form, fallback, .least = ...) */
#define KEY(type, key_name, field, key_form, ...)                                                \
    {                                                                                            \
        .name = (key_name), .offset = offsetof(type, field), .size = sizeof(((type *)0)->field), \
        .form = (key_form), .fallback = __VA_ARGS__                                              \
    }
#define KEY_TABLE(rows)      \
    {                        \
        rows, COUNT_OF(rows) \
    }
#define CHOICES(...)                 \
    .choices = (const char *const[]) \
    {                                \
        __VA_ARGS__, NULL            \
    }

/*
 * Stores `value` in the key's field of `target`. The error says what was expected. A bad number
 * leaves the field as it was.
 */
MUST_CHECK bool key_assign(const struct key *key, const char *value, void *target,
                           struct arena *arena, struct error *error);

/* Whether a blank value is a value of its own, and not a way to ask for the default. */
bool key_takes_blank(const struct key *key);

/*
 * The edits (insertions, deletions and changes) between two names, ignoring case. It may give up,
 * with SIZE_MAX, once they are over `most_edits`.
 */
size_t key_distance(const char *a, const char *b, size_t most_edits);

/* The row whose name is fewest edits from `name`, or NULL if all are over `most_edits` away. */
const struct key *key_nearest(struct key_table table, const char *name, size_t most_edits);
