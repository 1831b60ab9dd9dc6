#include "config/config.h"

#include "config/lookup.h"
#include "config/ports.h"
#include "config/unread.h"
#include "syntax/text_file.h"

const char *config_directory(const char *given)
{
    if (given != NULL)
        return given;
    const char *variable = getenv("SENDIUM_CONF_DIR");
    return variable != NULL && variable[0] != '\0' ? variable : "conf";
}

static const char *find_value(struct lookup *lookup, const char *key, const char *otherwise)
{
    const struct property *property = lookup_find(lookup, key);
    return property != NULL && property->value[0] != '\0' ? property->value : otherwise;
}

static const char *find_path(struct lookup *lookup, const char *key, const char *directory,
                             const char *file)
{
    return find_value(lookup, key, arena_format(lookup->arena, "%s/%s", directory, file));
}

static struct config *create(const char *directory, struct problems *problems)
{
    struct config *config = NEW(struct config);
    struct lookup environment = {
        .arena = &config->arena, .problems = problems, .files = &config->paths.files};
    lookup_open(&environment);
    config->paths.directory = arena_string(&config->arena, bytes_of(directory));
    config->paths.properties =
        find_path(&environment, "smsg.properties.file.path", directory, "smsg.properties");
    lookup_close(&environment);
    config_files_add(&config->paths.files, config->paths.properties, &config->arena);
    return config;
}

static void check_dispatcher_providers(struct lookup *lookup, struct config *config)
{
    struct string_list *names = &config->settings.dispatcher_providers;
    if (names->count == 1 && strcmp(names->items[0], "all") == 0 &&
        instance_find(config->instances, BYTES("all")) == NULL)
        names->count = 0;

    EACH(name, *names) {
        const struct instance *instance = instance_find(config->instances, bytes_of(*name));
        if (instance != NULL && instance->type == INSTANCE_SMPP_CLIENT) {
            *name = instance->name;
        } else {
            problems_error(
                lookup->problems, lookup_place(lookup, "sendium.dispatcher.providers"),
                "sendium.dispatcher.providers names %s, which is not an smppclient instance",
                *name);
        }
    }
}

static void describe_data_path(struct lookup *lookup, struct config_paths *paths)
{
    const char *written = find_value(lookup, "sendium.storage.file.path", "data");
    paths->relative_data = written[0] != '/' ? written : NULL;
    paths->socket_is_in_data = find_value(lookup, "sendium.rpc.url", NULL) == NULL;
}

/* Those that a reload reads, so that one which is caught half saved is tried again. */
static void list_pem_files(struct config *config)
{
    EACH(instance, config->instances) {
        const char *paths[2] = {0};
        if (instance->type == INSTANCE_SMPP_CLIENT && instance->provider.tls)
            paths[0] = instance->provider.tls_authorities;
        if (instance->type == INSTANCE_SMPP_SERVER && instance->server.tls_reload) {
            paths[0] = instance->server.tls_certificate;
            paths[1] = instance->server.tls_key;
        }
        for (size_t i = 0; instance->enabled && i < COUNT_OF(paths) && paths[i] != NULL; i++)
            config_files_add(&config->paths.files, paths[i], &config->arena);
    }
}

static void read_text(struct config *config, struct bytes text, struct problems *problems)
{
    struct config_paths *paths = &config->paths;
    struct lookup lookup = {.path = paths->properties,
                            .arena = &config->arena,
                            .problems = problems,
                            .files = &paths->files};
    lookup.properties = properties_parse(lookup.path, text, lookup.arena, problems);
    config_files_find(paths->files, paths->properties)->blank = lookup.properties.count == 0;
    lookup_open(&lookup);

    paths->credentials =
        find_path(&lookup, "smsg.credentials.file.path", paths->directory, "credentials.yml");
    paths->routing =
        find_path(&lookup, "smsg.routing.file.path", paths->directory, "routingTable.conf");
    config_files_add(&paths->files, paths->credentials, lookup.arena);
    config_files_add(&paths->files, paths->routing, lookup.arena);
    settings_read(&lookup, &config->settings);
    describe_data_path(&lookup, paths);
    size_t errors_before = problems->error_count;
    bool complete = instances_read(&lookup, &config->instances);
    list_pem_files(config);
    if (complete)
        check_dispatcher_providers(&lookup, config);
    config->instance_errors = problems->error_count - errors_before;
    if (problems->error_count == 0)
        ports_check(&lookup, config);
    if (complete)
        unread_report_rest(&lookup, &config->settings);
    lookup_close(&lookup);
}

struct config *config_inspect(const char *directory, struct problems *problems)
{
    struct config *config = create(directory, problems);
    struct bytes text;
    if (!text_file_read(config->paths.properties, &config->arena, &text, problems))
        text = BYTES("");
    read_text(config, text, problems);
    return config;
}

static struct config *keep_if(bool good, struct config *config)
{
    if (good)
        return config;
    config_free(config);
    return NULL;
}

struct config *config_load(const char *directory, struct problems *problems)
{
    size_t errors_before = problems->error_count;
    struct config *config = config_inspect(directory, problems);
    return keep_if(problems->error_count == errors_before, config);
}

struct config *config_parse(struct bytes content, struct problems *problems)
{
    size_t errors_before = problems->error_count;
    struct config *config = create(config_directory(NULL), problems);
    struct bytes text;
    if (text_file_decode(config->paths.properties, content, &config->arena, &text, problems))
        read_text(config, text, problems);
    return keep_if(problems->error_count == errors_before, config);
}

bool config_check_successor(const struct config *current, const struct config *next,
                            struct error *error)
{
    EACH(file, next->paths.files) {
        const struct config_file *before = config_files_find(current->paths.files, file->path);
        if (file->blank && before != NULL && !before->blank)
            return FAIL(error, ERROR_INVALID, "%s has become empty; if that is meant, restart",
                        file->path);
    }
    return true;
}

void config_free(struct config *config)
{
    if (config != NULL)
        arena_free(&config->arena);
    free(config);
}
