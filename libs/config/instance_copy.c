/* The table of keys says which fields point elsewhere, so a new key cannot be forgotten here. */
#include "config/instance_types.h"

static void keep_text(struct arena *arena, const char **text)
{
    if (*text != NULL)
        *text = arena_string(arena, bytes_of(*text));
}

static void *copy_items(struct arena *arena, const void *items, size_t count, size_t size)
{
    return count > 0 ? memcpy(arena_allocate(arena, count, size), items, count * size) : NULL;
}

#define KEEP_ITEMS(arena, list) \
    ((list)->items = copy_items(arena, (list)->items, (list)->count, sizeof(*(list)->items)))

static void keep_strings(struct arena *arena, struct string_list *list)
{
    KEEP_ITEMS(arena, list);
    EACH(text, *list)
        keep_text(arena, text);
}

static void keep_pairs(struct arena *arena, struct pair_list *list)
{
    KEEP_ITEMS(arena, list);
    EACH(pair, *list) {
        keep_text(arena, &pair->key);
        keep_text(arena, &pair->value);
    }
}

static void keep_endpoints(struct arena *arena, struct endpoint_list *list)
{
    KEEP_ITEMS(arena, list);
    EACH(endpoint, *list)
        keep_text(arena, &endpoint->host);
}

static void keep_field(struct arena *arena, enum key_form form, void *field)
{
    switch (form) {
    case KEY_TEXT:
    case KEY_VERBATIM:
    case KEY_PATTERN:
    case KEY_URL:
        keep_text(arena, field);
        break;
    case KEY_STRINGS:
        keep_strings(arena, field);
        break;
    case KEY_PAIRS:
        keep_pairs(arena, field);
        break;
    case KEY_ENDPOINTS:
        keep_endpoints(arena, field);
        break;
    case KEY_INTEGERS:
        KEEP_ITEMS(arena, (struct integer_list *)field);
        break;
    case KEY_CIDRS:
        KEEP_ITEMS(arena, (struct cidr_list *)field);
        break;
    default:
        ENSURE(form == KEY_BOOLEAN || form == KEY_CHOICE || form == KEY_INTEGER ||
               form == KEY_DURATION || form == KEY_SIZE || form == KEY_RATE);
    }
}

struct instance instance_copy(const struct instance *instance, struct arena *arena)
{
    struct instance copy = *instance;
    copy.place = (struct place){0};
    keep_text(arena, &copy.name);
    EACH(key, instance_types[copy.type].keys)
        keep_field(arena, key->form, (char *)&copy + key->offset);

    /* These have no row. */
    if (copy.type == INSTANCE_SMPP_SERVER) {
        keep_text(arena, &copy.server.listeners[LISTENER_PROXY].host);
        KEEP_ITEMS(arena, &copy.server.accounts);
        EACH(account, copy.server.accounts)
            keep_text(arena, &account->name);
    }
    return copy;
}
