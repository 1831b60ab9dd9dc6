#include "config/config.h"

#include "config/ports.h"
#include "config/source.h"
#include "config/text_file.h"
#include "config/unread.h"

const char *config_directory(const char *given)
{
    if (given != NULL)
        return given;
    const char *variable = getenv("SENDIUM_CONF_DIR");
    return variable != NULL && variable[0] != '\0' ? variable : "conf";
}

static const char *find_value(struct source *source, const char *key, const char *otherwise)
{
    const struct property *property = source_find(source, key);
    return property != NULL && property->value[0] != '\0' ? property->value : otherwise;
}

static const char *find_path(struct source *source, const char *key, const char *directory,
                             const char *file)
{
    return find_value(source, key, arena_format(source->arena, "%s/%s", directory, file));
}

static struct config *create(const char *directory, struct problems *problems)
{
    struct config *config = NEW(struct config);
    struct source environment = {
        .arena = &config->arena, .problems = problems, .files = &config->paths.files};
    source_open(&environment);
    config->paths.directory = arena_string(&config->arena, bytes_of(directory));
    config->paths.properties =
        find_path(&environment, "smsg.properties.file.path", directory, "smsg.properties");
    source_close(&environment);
    config_files_add(&config->paths.files, config->paths.properties, &config->arena);
    return config;
}

static void check_dispatcher_providers(struct source *source, struct config *config)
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
                source->problems, source_place(source, "sendium.dispatcher.providers"),
                "sendium.dispatcher.providers names %s, which is not an smppclient instance",
                *name);
        }
    }
}

static void describe_data_path(struct source *source, struct config_paths *paths)
{
    const char *written = find_value(source, "sendium.storage.file.path", "data");
    paths->relative_data = written[0] != '/' ? written : NULL;
    paths->socket_is_in_data = find_value(source, "sendium.rpc.url", NULL) == NULL;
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
    struct source source = {.path = paths->properties,
                            .arena = &config->arena,
                            .problems = problems,
                            .files = &paths->files};
    source.properties = properties_parse(source.path, text, source.arena, problems);
    config_files_find(paths->files, paths->properties)->blank = source.properties.count == 0;
    source_open(&source);

    paths->credentials =
        find_path(&source, "smsg.credentials.file.path", paths->directory, "credentials.yml");
    paths->routing =
        find_path(&source, "smsg.routing.file.path", paths->directory, "routingTable.conf");
    config_files_add(&paths->files, paths->credentials, source.arena);
    config_files_add(&paths->files, paths->routing, source.arena);
    settings_read(&source, &config->settings);
    describe_data_path(&source, paths);
    size_t errors_before = problems->error_count;
    bool complete = instances_read(&source, &config->instances);
    list_pem_files(config);
    if (complete)
        check_dispatcher_providers(&source, config);
    config->instance_errors = problems->error_count - errors_before;
    if (problems->error_count == 0)
        ports_check(&source, config);
    if (complete)
        unread_report_rest(&source, &config->settings);
    source_close(&source);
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
