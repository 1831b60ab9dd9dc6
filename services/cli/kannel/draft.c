#include "kannel/draft.h"

#include "base/collections.h"
#include "base/utf8.h"
#include "syntax/properties.h"

#include <ctype.h>

enum {
    NAME_LONGEST = 40,
    MOST_STEPS = 50000000,
};

struct dictionary {
    const char *value;
    UT_hash_handle hh;
};

void dictionary_add(struct dictionary **dictionary, const char *key, const char *value)
{
    struct dictionary *entry = NEW(struct dictionary);
    entry->value = value;
    HASH_ADD_KEYPTR(hh, *dictionary, key, strlen(key), entry);
}

const char *dictionary_find(struct dictionary *dictionary, const char *key)
{
    struct dictionary *entry;
    HASH_FIND_STR(dictionary, key, entry);
    return entry ? entry->value : NULL;
}

void dictionary_free(struct dictionary **dictionary)
{
    HASH_RELEASE(*dictionary, free);
}

bool draft_afford(struct draft *draft, uint64_t steps, struct place place)
{
    if (draft->steps > MOST_STEPS)
        return false;
    draft->steps += steps;
    if (draft->steps > MOST_STEPS)
        problems_error(draft->conf->problems, place,
                       "the links, names, prefixes and addresses are too many to work out");
    return draft->steps <= MOST_STEPS;
}

/* As an environment variable spells it, in which two instances must differ too. */
static const char *folded(struct draft *draft, const char *name)
{
    char *text = arena_allocate(draft->arena, strlen(name) + 1, 1);
    for (size_t i = 0; name[i] != '\0'; i++)
        text[i] = (char)(name[i] == '-' ? '_' : toupper((uint8_t)name[i]));
    return text;
}

const char *draft_name(struct draft *draft, const char *wish)
{
    char stem[NAME_LONGEST + 1] = "";
    for (size_t i = 0; i < NAME_LONGEST && wish[i] != '\0'; i++)
        stem[i] = (char)(isalnum((uint8_t)wish[i]) || (wish[i] == '-' && i > 0) ? wish[i] : '_');
    const char *name = arena_string(draft->arena, bytes_of(stem));
    size_t taken = HASH_COUNT(draft->names);
    /* Past the first few, counting goes on from a number that is likely to be free. */
    for (size_t n = 2; dictionary_find(draft->names, folded(draft, name));
         n = n < 20 ? n + 1 : MAX(n + 1, taken))
        name = arena_format(draft->arena, "%s-%zu", stem, n);
    dictionary_add(&draft->names, folded(draft, name), name);
    return name;
}

void draft_set(struct draft *draft, const char *instance, const char *key, const char *value)
{
    struct buffer *out = &draft->imported->files[IMPORTED_PROPERTIES];
    if (instance != NULL)
        buffer_format(out, "outSms.instance.%s.", instance);
    properties_append(out, key, value);
}

void draft_set_number(struct draft *draft, const char *instance, const char *key, int64_t number)
{
    draft_set(draft, instance, key, arena_format(draft->arena, "%lld", (long long)number));
}

const char *draft_instance(struct draft *draft, const char *wish, const char *type, bool enabled)
{
    const char *name = draft_name(draft, wish);
    buffer_append_u8(&draft->imported->files[IMPORTED_PROPERTIES], '\n');
    draft_set(draft, name, "enable", enabled ? "true" : "false");
    draft_set(draft, name, "type", type);
    return name;
}

const char *draft_literal(struct draft *draft, const char *text)
{
    struct buffer out = {0};
    struct bytes rest = bytes_of(text);
    for (uint32_t character; utf8_next(&rest, &character);) {
        if (character < 0x80 && (isalnum((int)character) || character == '-'))
            buffer_append_u8(&out, (uint8_t)character);
        else if (character == '+')
            buffer_append_string(&out, "[+]");
        else
            buffer_format(&out, "\\x{%X}", character);
    }
    const char *literal = out.size ? arena_string(draft->arena, buffer_bytes(&out)) : "()";
    buffer_free(&out);
    return literal;
}

void conditions_add(struct conditions *conditions, const char *attribute, const char *comparison,
                    const char *value)
{
    const char *joint = conditions->attributes.size > 0 ? "~~" : "";
    buffer_format(&conditions->attributes, "%s%s", joint, attribute);
    buffer_format(&conditions->comparisons, "%s%s", joint, comparison);
    buffer_format(&conditions->values, "%s%s", joint, value);
}

void conditions_add_text(struct draft *draft, struct conditions *conditions, const char *attribute,
                         bool equal, const char *text)
{
    bool plain = *text != '\0';
    for (const char *at = text; *at != '\0'; at++)
        plain = plain && (isalnum((uint8_t)*at) || strchr("-_.@+", *at) != NULL);
    if (plain)
        conditions_add(conditions, attribute, equal ? "equals" : "!equals", text);
    else
        conditions_add(conditions, attribute, equal ? "matches" : "!matches",
                       draft_literal(draft, text));
}

void conditions_add_prefix(struct conditions *conditions, const char *prefix)
{
    if (*prefix != '\0')
        conditions_add(conditions, "to", "startsWith", prefix);
    if (*prefix != '+')
        conditions_add(conditions, "to", "!startsWith", "+");
}

void rule_write(struct buffer *out, const char *target, struct conditions *conditions)
{
    if (conditions == NULL || conditions->attributes.size == 0) {
        buffer_format(out, "%s::default:\n", target);
        return;
    }
    buffer_format(out, "%s:%s:%s:%s\n", target, buffer_string(&conditions->attributes),
                  buffer_string(&conditions->comparisons), buffer_string(&conditions->values));
    buffer_free(&conditions->attributes);
    buffer_free(&conditions->comparisons);
    buffer_free(&conditions->values);
    *conditions = (struct conditions){0};
}
