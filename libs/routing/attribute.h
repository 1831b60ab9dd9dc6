/*
 * The attributes that a rule can test. Each is derived from the message when a rule asks for it,
 * so a table that looks only at numbers never decodes a text.
 */
#pragma once

#include "config/instance.h"
#include "message/envelope.h"
#include "routing/pattern.h"

/* The values of `type`. */
enum {
    TYPE_TEXT = 0,
    TYPE_BINARY = 10,
    TYPE_UCS2 = 11,
};

enum value_type {
    VALUE_TEXT = 1 << 0,
    VALUE_BOOLEAN = 1 << 1,
    VALUE_BYTE = 1 << 2,
    VALUE_INTEGER = 1 << 3,
    VALUE_LONG = 1 << 4,
    VALUE_FLOAT = 1 << 5,
};

struct value {
    struct bytes text;  /* of VALUE_TEXT; may be unset */
    bool international; /* a number that people also write with a "+" */
    int64_t number;     /* of every other type */
};

/* A message under test. Its buffers are kept from one message to the next. */
struct subject {
    const struct envelope *envelope;
    uint32_t returns;           /* how often it came back to be routed again */
    struct bytes last_provider; /* from which it came back; unset the first time */
    int64_t queue_size;         /* of the rule's target; negative if that has no queue */
    bool body_known;            /* `body` holds the envelope's */
    struct buffer body;
    struct buffer scratch;
};

struct attribute {
    const char *name;
    enum value_type type;
    bool of_target; /* describes the rule's target, not the message */
    struct value (*read)(struct subject *subject); /* NULL if the value is `constant` */
    int64_t constant;                              /* a constant text is unset */
};

/* NULL if there is none of that name. */
const struct attribute *attribute_find(struct bytes name);

/* Whether the attributes exist that a provider's settings name with "MESSAGE:". */
MUST_CHECK bool attribute_check_provider(const struct provider_settings *settings,
                                         struct error *error);

/* The text of a value lives until the next read from the same subject. */
struct value attribute_read(const struct attribute *attribute, struct subject *subject);

/* As attribute_read, with `text` filled whatever the type. */
struct value attribute_read_text(const struct attribute *attribute, struct subject *subject);

struct value address_value(const struct address *address);
struct value body_value(struct subject *subject);

/* Sendium's bytes are signed. Tables see that in their text form and with the suffix b. */
static inline int64_t as_signed_byte(int64_t byte)
{
    return byte > INT8_MAX ? byte - 256 : byte;
}

/* An international number with its "+". */
struct bytes value_with_plus(struct value value, struct subject *subject);

/* Tries an international number without its "+", then with it. `value` is left as it matched. */
enum match value_match(struct value *value, const struct pattern *pattern, struct subject *subject);

/* With its article, for a sentence. */
const char *value_type_name(enum value_type type);

void subject_begin(struct subject *subject, const struct envelope *envelope);
void subject_free(struct subject *subject);
