#include "config/source.h"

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

void source_open(struct source *source)
{
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        struct bytes value = bytes_of(*entry), name;
        bytes_split(&value, BYTES("="), &name);
        const char *place = arena_format(source->arena, "$%.*s", BYTES_ARGUMENTS(name));
        *ARRAY_ADD(source->arena, source->environment) = (struct property){
            place + 1, arena_string(source->arena, bytes_trim(value)), .place.file = place};
    }
    properties_sort(&source->environment);
}

void source_close(struct source *source)
{
    buffer_free(&source->key);
    buffer_free(&source->name);
}

const char *source_variable_name(struct source *source, const char *key)
{
    size_t size = strlen(key);
    char *name = (char *)buffer_reserve(&source->name, size + 1);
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
static const struct property *as_line(struct source *source, const struct property *variable,
                                      const char *key, const char *suffix)
{
    if (variable == NULL)
        return NULL;
    struct property *line = ARENA_NEW(source->arena, struct property, 1);
    *line = *variable;
    line->key = arena_format(source->arena, "%s%s", key, suffix);
    return line;
}

static struct setters take_variables(struct source *source, const char *key)
{
    struct setters capitals =
        take_setters(&source->environment, source_variable_name(source, key), "_FILE");
    /* Sendium reads variables that are named exactly like its keys. */
    struct setters exact = take_setters(&source->environment, key, ".file");
    return (struct setters){
        as_line(source, capitals.direct ? capitals.direct : exact.direct, key, ""),
        as_line(source, capitals.pointer ? capitals.pointer : exact.pointer, key, ".file"),
    };
}

static const struct property *read_secret(struct source *source, const struct property *pointer)
{
    struct property *secret = NULL;
    struct buffer content = {0};
    struct error error;
    struct config_file *file = config_files_add(source->files, pointer->value, source->arena);
    if (!file_read(pointer->value, SECRET_FILE_LARGEST, &content, &error)) {
        problems_error(source->problems, pointer->place, "%s: %s", pointer->key, error.text);
    } else if (strlen(buffer_string(&content)) != content.size) {
        problems_error(source->problems, pointer->place, "%s: %s is not text", pointer->key,
                       pointer->value);
    } else {
        secret = ARENA_NEW(source->arena, struct property, 1);
        *secret = *pointer;
        secret->value = arena_string(source->arena, bytes_trim(buffer_bytes(&content)));
        if (file != NULL)
            file->blank = secret->value[0] == '\0';
    }
    buffer_free(&content);
    return secret;
}

/* Each item of what may be a list counts as a value. */
static const struct property *counted(struct source *source, const struct property *property)
{
    if (property == NULL)
        return NULL;
    struct volume volume = {.values = 1};
    for (; property->value[volume.bytes] != '\0'; volume.bytes++)
        volume.values += property->value[volume.bytes] == ',';
    volume_add(&source->volume, volume);
    if (!volume_is_excessive(source->volume))
        return property;
    problems_error(source->problems, property->place,
                   "the file holds over %d values or %d MiB, if a default counts for each instance",
                   VOLUME_MOST_VALUES, VOLUME_MOST_MIB);
    return NULL;
}

const struct property *source_find(struct source *source, const char *key)
{
    if (volume_is_excessive(source->volume))
        return NULL;
    struct setters lines = take_setters(&source->properties, key, ".file");
    struct setters set = take_variables(source, key);
    if (set.direct == NULL && set.pointer == NULL)
        set = lines;

    if (set.pointer == NULL || set.pointer->value[0] == '\0')
        return counted(source, set.direct);
    if (set.direct != NULL && set.direct->value[0] != '\0') {
        problems_error(source->problems, set.pointer->place, "%s and %s are both set; keep one",
                       key, set.pointer->key);
    }
    return counted(source, read_secret(source, set.pointer));
}

const struct property *source_find_first(struct source *source, const char *const *prefixes,
                                         const char *name, bool takes_blank)
{
    /* Every prefix is looked up, so that an overridden line still counts as understood. */
    const struct property *first = NULL;
    for (const char *const *prefix = prefixes; *prefix != NULL; prefix++) {
        buffer_clear(&source->key);
        buffer_append_string(&source->key, *prefix);
        buffer_append_string(&source->key, name);
        const struct property *property = source_find(source, buffer_string(&source->key));
        if (first == NULL && property != NULL && (property->value[0] != '\0' || takes_blank))
            first = property;
    }
    return first;
}

const struct key *source_guess(struct source *source, struct key_table table, const char *name,
                               size_t most_edits)
{
    return ++source->guesses <= MOST_GUESSES ? key_nearest(table, name, most_edits) : NULL;
}

struct place source_place(struct source *source, const char *key)
{
    const struct property *property = take_variables(source, key).direct;
    if (property == NULL)
        property = properties_find(&source->properties, key);
    return property ? property->place : (struct place){.file = source->path};
}

static bool is_number(const struct key *key)
{
    return key->form == KEY_INTEGER || key->form == KEY_DURATION || key->form == KEY_RATE ||
           (key->form == KEY_CHOICE && isdigit((uint8_t)key->choices[0][0]));
}

/* A filter that lost a line, or a backslash of its expression, would still load. */
static void check_writing(struct source *source, const struct key *key,
                          const struct property *property)
{
    if (!key->restricts || source->switched_off ||
        (key->form != KEY_STRINGS && !bytes_ends_with(bytes_of(key->name), BYTES(".match"))))
        return;
    if (property->overrides != 0)
        problems_error(source->problems, property->place,
                       "%s is also set on line %u, which would be lost; join the two with %s",
                       property->key, property->overrides, key->form == KEY_STRINGS ? "," : "|");
    if (property->lost_backslash)
        problems_error(source->problems, property->place,
                       "%s would lose a backslash; write each as \\\\", property->key);
}

static bool assign(struct source *source, const struct key *key, const struct property *property,
                   void *target)
{
    struct error error;
    check_writing(source, key, property);
    source->fingerprint = bytes_hash(bytes_of(key->name), source->fingerprint);
    source->fingerprint = bytes_hash(bytes_of(property->value), source->fingerprint);
    if (key_assign(key, property->value, target, source->arena, &error))
        return true;

    /* Sendium runs with a bad switch or number in an instance, so its files may hold some. */
    bool lenient = !key->strict && (!key->restricts || source->switched_off) &&
                   bytes_starts_with(bytes_of(property->key), BYTES("outSms."));
    if (lenient && key->form == KEY_BOOLEAN) {
        problems_warning(source->problems, property->place,
                         "%s is neither true nor false, so it counts as false", property->key);
        return true;
    }
    if (lenient && is_number(key)) {
        problems_warning(source->problems, property->place, "%s: %s, so the default applies",
                         property->key, error.text);
        return false;
    }
    /* A text or a URL may hold a secret, and so may whatever came from a file of its own. */
    if (key->form == KEY_TEXT || key->form == KEY_VERBATIM || key->form == KEY_URL ||
        bytes_ends_with(bytes_of(property->key), BYTES(".file"))) {
        problems_error(source->problems, property->place, "%s: %s", property->key, error.text);
    } else {
        problems_error(source->problems, property->place, "%s is \"%.80s\": %s", property->key,
                       property->value, error.text);
    }
    return false;
}

void source_fill(struct source *source, struct key_table table, const char *const *prefixes,
                 void *target)
{
    EACH(key, table) {
        const struct property *first =
            source_find_first(source, prefixes, key->name, key_takes_blank(key));
        if (first != NULL && assign(source, key, first, target))
            continue;
        struct error error;
        ENSURE(key->fallback == NULL ||
               key_assign(key, key->fallback, target, source->arena, &error));
    }
}
