#include "config/lookup.h"

#include "base/file.h"

#include <ctype.h>
#include <unistd.h>

enum {
    SECRET_FILE_LARGEST = 64 * 1024,
    MOST_GUESSES = 4000,
};

/* What a key and its `<key>.file` are set to. */
struct setters {
    const struct property *direct;
    const struct property *pointer;
};

void lookup_open(struct lookup *lookup)
{
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        struct bytes value = bytes_of(*entry), name;
        bytes_split(&value, BYTES("="), &name);
        const char *place = arena_format(lookup->arena, "$%.*s", BYTES_ARGUMENTS(name));
        *ARRAY_ADD(lookup->arena, lookup->environment) = (struct property){
            place + 1, arena_string(lookup->arena, bytes_trim(value)), .place.file = place};
    }
    properties_sort(&lookup->environment);
}

void lookup_close(struct lookup *lookup)
{
    buffer_free(&lookup->key);
    buffer_free(&lookup->name);
}

const char *lookup_variable_name(struct lookup *lookup, const char *key)
{
    size_t size = strlen(key);
    char *name = (char *)buffer_reserve(&lookup->name, size + 1);
    for (size_t i = 0; i < size; i++)
        name[i] = isalnum((uint8_t)key[i]) ? (char)toupper((uint8_t)key[i]) : '_';
    name[size] = '\0';
    return name;
}

static const struct property *take(struct property *property)
{
    if (property != NULL)
        property->taken = true;
    return property;
}

static struct setters take_setters(const struct properties *among, const char *name,
                                   const char *suffix)
{
    struct properties run = properties_under(among, name);
    if (run.count == 0)
        return (struct setters){0};
    char *pointer = string_format("%s%s", name, suffix);
    struct setters setters = {take(properties_find(&run, name)),
                              take(properties_find(&run, pointer))};
    free(pointer);
    return setters;
}

/* A variable, as if it were the line that it overrides. */
static const struct property *as_line(struct lookup *lookup, const struct property *variable,
                                      const char *key, const char *suffix)
{
    if (variable == NULL)
        return NULL;
    struct property *line = ARENA_NEW(lookup->arena, struct property, 1);
    *line = *variable;
    line->key = arena_format(lookup->arena, "%s%s", key, suffix);
    return line;
}

static struct setters take_variables(struct lookup *lookup, const char *key)
{
    struct setters capitals =
        take_setters(&lookup->environment, lookup_variable_name(lookup, key), "_FILE");
    /* Sendium reads variables that are named exactly like its keys. */
    struct setters exact = take_setters(&lookup->environment, key, ".file");
    return (struct setters){
        as_line(lookup, capitals.direct ? capitals.direct : exact.direct, key, ""),
        as_line(lookup, capitals.pointer ? capitals.pointer : exact.pointer, key, ".file"),
    };
}

static const struct property *read_secret(struct lookup *lookup, const struct property *pointer)
{
    struct property *secret = NULL;
    struct buffer content = {0};
    struct error error;
    struct config_file *file = config_files_add(lookup->files, pointer->value, lookup->arena);
    if (!file_read(pointer->value, SECRET_FILE_LARGEST, &content, &error)) {
        problems_error(lookup->problems, pointer->place, "%s: %s", pointer->key, error.text);
    } else if (strlen(buffer_string(&content)) != content.size) {
        problems_error(lookup->problems, pointer->place, "%s: %s is not text", pointer->key,
                       pointer->value);
    } else {
        secret = ARENA_NEW(lookup->arena, struct property, 1);
        *secret = *pointer;
        secret->value = arena_string(lookup->arena, bytes_trim(buffer_bytes(&content)));
        if (file != NULL)
            file->blank = secret->value[0] == '\0';
    }
    buffer_free(&content);
    return secret;
}

/* Each item of what may be a list counts as a value. */
static const struct property *counted(struct lookup *lookup, const struct property *property)
{
    if (property == NULL)
        return NULL;
    struct volume volume = {.values = 1};
    for (; property->value[volume.bytes] != '\0'; volume.bytes++)
        volume.values += property->value[volume.bytes] == ',';
    volume_add(&lookup->volume, volume);
    if (!volume_is_excessive(lookup->volume))
        return property;
    problems_error(lookup->problems, property->place,
                   "the file holds over %d values or %d MiB, if a default counts for each instance",
                   VOLUME_MOST_VALUES, VOLUME_MOST_MIB);
    return NULL;
}

const struct property *lookup_find(struct lookup *lookup, const char *key)
{
    if (volume_is_excessive(lookup->volume))
        return NULL;
    struct setters lines = take_setters(&lookup->properties, key, ".file");
    struct setters set = take_variables(lookup, key);
    if (set.direct == NULL && set.pointer == NULL)
        set = lines;

    if (set.pointer == NULL || set.pointer->value[0] == '\0')
        return counted(lookup, set.direct);
    if (set.direct != NULL && set.direct->value[0] != '\0') {
        problems_error(lookup->problems, set.pointer->place, "%s and %s are both set; keep one",
                       key, set.pointer->key);
    }
    return counted(lookup, read_secret(lookup, set.pointer));
}

const struct property *lookup_find_first(struct lookup *lookup, const char *const *prefixes,
                                         const char *name, bool takes_blank)
{
    /* Every prefix is looked up, so that an overridden line still counts as understood. */
    const struct property *first = NULL;
    for (const char *const *prefix = prefixes; *prefix != NULL; prefix++) {
        buffer_clear(&lookup->key);
        buffer_append_string(&lookup->key, *prefix);
        buffer_append_string(&lookup->key, name);
        const struct property *property = lookup_find(lookup, buffer_string(&lookup->key));
        if (first == NULL && property != NULL && (property->value[0] != '\0' || takes_blank))
            first = property;
    }
    return first;
}

const struct key *lookup_guess(struct lookup *lookup, struct key_table table, const char *name,
                               size_t most_edits)
{
    return ++lookup->guesses <= MOST_GUESSES ? key_nearest(table, name, most_edits) : NULL;
}

struct place lookup_place(struct lookup *lookup, const char *key)
{
    const struct property *property = take_variables(lookup, key).direct;
    if (property == NULL)
        property = properties_find(&lookup->properties, key);
    return property ? property->place : (struct place){.file = lookup->path};
}

static bool is_number(const struct key *key)
{
    return key->form == KEY_INTEGER || key->form == KEY_DURATION || key->form == KEY_RATE ||
           (key->form == KEY_CHOICE && isdigit((uint8_t)key->choices[0][0]));
}

/* A filter that lost a line, or a backslash of its expression, would still load. */
static void check_writing(struct lookup *lookup, const struct key *key,
                          const struct property *property)
{
    if (!key->restricts || lookup->switched_off ||
        (key->form != KEY_STRINGS && !bytes_ends_with(bytes_of(key->name), BYTES(".match"))))
        return;
    if (property->overrides != 0)
        problems_error(lookup->problems, property->place,
                       "%s is also set on line %u, which would be lost; join the two with %s",
                       property->key, property->overrides, key->form == KEY_STRINGS ? "," : "|");
    if (property->lost_backslash)
        problems_error(lookup->problems, property->place,
                       "%s would lose a backslash; write each as \\\\", property->key);
}

static bool assign(struct lookup *lookup, const struct key *key, const struct property *property,
                   void *target)
{
    struct error error;
    check_writing(lookup, key, property);
    lookup->fingerprint = bytes_hash(bytes_of(key->name), lookup->fingerprint);
    lookup->fingerprint = bytes_hash(bytes_of(property->value), lookup->fingerprint);
    if (key_assign(key, property->value, target, lookup->arena, &error))
        return true;

    /* Sendium runs with a bad switch or number in an instance, so its files may hold some. */
    bool lenient = !key->strict && (!key->restricts || lookup->switched_off) &&
                   bytes_starts_with(bytes_of(property->key), BYTES("outSms."));
    if (lenient && key->form == KEY_BOOLEAN) {
        problems_warning(lookup->problems, property->place,
                         "%s is neither true nor false, so it counts as false", property->key);
        return true;
    }
    if (lenient && is_number(key)) {
        problems_warning(lookup->problems, property->place, "%s: %s, so the default applies",
                         property->key, error.text);
        return false;
    }
    /* A text or a URL may hold a secret, and so may whatever came from a file of its own. */
    if (key->form == KEY_TEXT || key->form == KEY_VERBATIM || key->form == KEY_URL ||
        bytes_ends_with(bytes_of(property->key), BYTES(".file"))) {
        problems_error(lookup->problems, property->place, "%s: %s", property->key, error.text);
    } else {
        problems_error(lookup->problems, property->place, "%s is \"%.80s\": %s", property->key,
                       property->value, error.text);
    }
    return false;
}

void lookup_fill(struct lookup *lookup, struct key_table table, const char *const *prefixes,
                 void *target)
{
    EACH(key, table) {
        const struct property *first =
            lookup_find_first(lookup, prefixes, key->name, key_takes_blank(key));
        if (first != NULL && assign(lookup, key, first, target))
            continue;
        struct error error;
        ENSURE(key->fallback == NULL ||
               key_assign(key, key->fallback, target, lookup->arena, &error));
    }
}
