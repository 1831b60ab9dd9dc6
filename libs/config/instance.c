#include "config/instance.h"

#include "base/buffer.h"
#include "config/instance_types.h"
#include "config/lookup.h"
#include "config/server_instance.h"
#include "config/unread.h"

#include <ctype.h>
#include <strings.h>

enum {
    MOST_INSTANCES = 10000,
    LONGEST_NAME = 255, /* that the stage-store takes for a provider or a pool */
};

static const char instance_prefix[] = "outSms.instance.";

const char *instance_type_name(enum instance_type type)
{
    return instance_types[type].name;
}

static int compare_name_with_instance(const void *name, const void *instance)
{
    return bytes_compare(*(const struct bytes *)name,
                         bytes_of(((const struct instance *)instance)->name));
}

const struct instance *instance_find(struct instance_list instances, struct bytes name)
{
    struct bytes type = {0};
    if (name.size > 0 && memchr(name.data, '.', name.size) != NULL)
        ENSURE(bytes_split(&name, BYTES("."), &type));
    if (instances.count == 0)
        return NULL;
    const struct instance *found = bsearch(&name, instances.items, instances.count, sizeof(*found),
                                           compare_name_with_instance);
    bool fits = found && (type.data == NULL || found->type == INSTANCE_UNKNOWN ||
                          bytes_is(type, instance_type_name(found->type)));
    return fits ? found : NULL;
}

/* One instance, while it is being read. */
struct draft {
    struct lookup *lookup;
    const char *prefixes[3]; /* its own, the shared one, and NULL */
    struct properties lines;
    struct instance instance;
};

static const struct property *find_key(struct draft *draft, const char *name)
{
    return lookup_find_first(draft->lookup, draft->prefixes, name, true);
}

static bool says(const struct property *property, const char *word)
{
    return property != NULL && strcasecmp(property->value, word) == 0;
}

/* A misspelt name makes an instance of its own, out of a line that another one needed. */
static bool holds_a_lost_restriction(const struct draft *draft)
{
    EACH(line, draft->lines) {
        struct property own = {line->key + strlen(draft->prefixes[0]) - 1, .value = line->value};
        if (unread_may_restrict(draft->lookup, &own))
            return true;
    }
    return false;
}

static void report_bad_type(struct draft *draft, const struct property *type)
{
    struct buffer known = {0};
    for (enum instance_type i = 0; i < INSTANCE_TYPE_COUNT; i++)
        buffer_format(&known, "%s%s", i > 0 ? ", " : "", instance_types[i].name);
    const struct property *enable = find_key(draft, "enable");
    bool matters = enable ? !says(enable, "false") : holds_a_lost_restriction(draft);
    (matters ? problems_error : problems_warning)(
        draft->lookup->problems, draft->instance.place, "%stype is %s; expected one of %s",
        draft->prefixes[0],
        type ? arena_format(draft->lookup->arena, "\"%.40s\"", type->value) : "missing",
        buffer_string(&known));
    buffer_free(&known);

    /* Without a type, nothing useful can be said about its other keys. */
    EACH(line, draft->lines)
        line->taken = true;
}

static bool read_type(struct draft *draft)
{
    struct instance *instance = &draft->instance;
    const struct property *type = find_key(draft, "type");
    if (volume_is_excessive(draft->lookup->volume))
        return false;
    if (type != NULL)
        instance->place = type->place;
    for (instance->type = 0; type && instance->type < INSTANCE_TYPE_COUNT; instance->type++) {
        if (strcasecmp(type->value, instance_type_name(instance->type)) == 0)
            return true;
    }
    report_bad_type(draft, type);
    return false;
}

/* Its own authorities show that it was meant to use TLS, and its password would go in the clear. */
static void check_tls(struct draft *draft)
{
    const char *const own[] = {draft->prefixes[0], NULL};
    const struct property *authorities = lookup_find_first(draft->lookup, own, "ssl.ca", false);
    if (authorities != NULL &&
        lookup_find_first(draft->lookup, draft->prefixes, "ssl", false) == NULL)
        problems_error(draft->lookup->problems, authorities->place,
                       "%s is set, but not %sssl; set that to true, or to false for no TLS",
                       authorities->key, draft->prefixes[0]);
}

static void settle_provider(struct draft *draft)
{
    struct instance *instance = &draft->instance;
    struct provider_settings *provider = &instance->provider;
    if (provider->id_group == NULL)
        provider->id_group = instance->name;

    const struct property *pause_all = lookup_find(draft->lookup, "outSms.pause");
    if (says(pause_all, "true")) {
        instance->paused = true;
        draft->lookup->fingerprint++;
    }
    if (instance->enabled)
        check_tls(draft);
    if (instance->enabled &&
        provider->transceivers + provider->transmitters + provider->receivers == 0) {
        problems_warning(draft->lookup->problems, instance->place,
                         "the provider %s has no connections, so it will never bind",
                         instance->name);
    }
}

static bool read_instance(struct draft *draft)
{
    struct lookup *lookup = draft->lookup;
    struct instance *instance = &draft->instance;
    const struct property *enable = find_key(draft, "enable");
    lookup->switched_off = !says(enable, "true");
    instance->undecided = !says(enable, "true") && !says(enable, "false");
    lookup->fingerprint = 0;
    lookup_fill(lookup, instance_common_keys, draft->prefixes, instance);
    if (!read_type(draft)) {
        /* Rules may go on naming one that is switched off, whatever it was. */
        instance->type = INSTANCE_UNKNOWN;
        return !instance->enabled && !instance->undecided;
    }
    if (enable == NULL) {
        problems_warning(lookup->problems, instance->place,
                         "%s is off; set %senable=true to use it", instance->name,
                         draft->prefixes[0]);
    }
    lookup->fingerprint += instance->type;
    lookup_fill(lookup, instance_types[instance->type].keys, draft->prefixes, instance);
    if (instance->type == INSTANCE_SMPP_CLIENT)
        settle_provider(draft);
    if (instance->type == INSTANCE_SMPP_SERVER)
        server_instance_settle(lookup, draft->prefixes, instance);
    instance->fingerprint = lookup->fingerprint;
    if (!volume_is_excessive(lookup->volume))
        unread_report_instance(lookup, instance, draft->prefixes[0]);
    return true;
}

static int compare_instances(const void *a, const void *b)
{
    return strcmp(((const struct instance *)a)->name, ((const struct instance *)b)->name);
}

static bool is_fit_name(const char *name)
{
    for (size_t i = 0; name[i] != '\0'; i++) {
        if (i == LONGEST_NAME || (uint8_t)name[i] < ' ')
            return false;
    }
    return true;
}

static void add_instance(struct lookup *lookup, const char *name, struct place place,
                         struct instance_list *instances)
{
    if (!is_fit_name(name)) {
        problems_error(lookup->problems, place,
                       "an instance's name has at most %d bytes, and no control character",
                       LONGEST_NAME);
        return;
    }
    const char *prefix = arena_format(lookup->arena, "%s%s.", instance_prefix, name);
    struct draft draft = {
        .lookup = lookup,
        .prefixes = {prefix, INSTANCE_DEFAULT_PREFIX},
        .lines = properties_under(&lookup->properties, prefix),
        .instance = {.name = name, .place = place},
    };
    if (read_instance(&draft))
        *ARRAY_ADD(lookup->arena, *instances) = draft.instance;
}

/* The instance whose `type` the variable would set, or NULL. Capitals stand for lower case. */
static const char *instance_typed_by(struct lookup *lookup, const char *text)
{
    struct bytes variable = bytes_of(text);
    struct bytes capitals = bytes_of(lookup_variable_name(lookup, instance_prefix));
    bool in_capitals = bytes_starts_with(variable, capitals);
    struct bytes suffix = in_capitals ? BYTES("_TYPE") : BYTES(".type");
    struct bytes rest = bytes_skip(variable, capitals.size);
    if ((!in_capitals && !bytes_starts_with(variable, bytes_of(instance_prefix))) ||
        rest.size <= suffix.size || !bytes_ends_with(rest, suffix))
        return NULL;
    if (in_capitals && !bytes_is(variable, lookup_variable_name(lookup, text)))
        return NULL;
    char *name = arena_allocate(lookup->arena, rest.size, 1);
    for (size_t i = 0; i < rest.size - suffix.size; i++)
        name[i] = (char)(in_capitals ? tolower(rest.data[i]) : rest.data[i]);
    return strchr(name, '.') ? NULL : name;
}

static bool is_type_name(const char *text)
{
    for (enum instance_type type = 0; type < INSTANCE_TYPE_COUNT; type++) {
        if (strcasecmp(text, instance_type_name(type)) == 0)
            return true;
    }
    return false;
}

/* Other keys end in "type" too, such as msg.id.type, so the value decides. */
static void add_instances_of_environment(struct lookup *lookup, struct instance_list *instances)
{
    EACH(variable, lookup->environment) {
        const char *name = instance_typed_by(lookup, variable->key);
        /* An instance that has been read has taken every variable that gives its type. */
        if (name != NULL && is_type_name(variable->value) && !variable->taken)
            add_instance(lookup, name, variable->place, instances);
    }
}

/* For the first line of each instance, a property whose key is the instance's name. */
static bool list_names(struct lookup *lookup, struct properties *names)
{
    struct properties lines = properties_under(&lookup->properties, instance_prefix);
    const char *previous = "";
    EACH(line, lines) {
        const char *rest = line->key + strlen(instance_prefix);
        struct bytes name = bytes_at(rest, strcspn(rest, "."));
        if (name.size == 0 || rest[name.size] == '\0' ||
            (strncmp(rest, previous, name.size) == 0 && previous[name.size] == '\0'))
            continue;
        if (names->count == MOST_INSTANCES) {
            problems_error(lookup->problems, (struct place){.file = lookup->path},
                           "the file has over %d instances", MOST_INSTANCES);
            return false;
        }
        previous = arena_string(lookup->arena, name);
        *ARRAY_ADD(lookup->arena, *names) = (struct property){previous, .place = line->place};
    }
    return true;
}

static void check_pause_of_all(struct lookup *lookup)
{
    const struct property *pause = lookup_find(lookup, "outSms.pause");
    if (pause != NULL && !says(pause, "") && !says(pause, "true") && !says(pause, "false"))
        problems_error(lookup->problems, pause->place, "outSms.pause: expected true or false");
}

bool instances_read(struct lookup *lookup, struct instance_list *instances)
{
    struct properties names = {0};
    if (!list_names(lookup, &names))
        return false;
    EACH(name, names)
        add_instance(lookup, name->key, name->place, instances);
    add_instances_of_environment(lookup, instances);
    check_pause_of_all(lookup);
    if (instances->count > 1)
        qsort(instances->items, instances->count, sizeof(struct instance), compare_instances);
    return !volume_is_excessive(lookup->volume);
}
