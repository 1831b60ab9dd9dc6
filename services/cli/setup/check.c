#include "cli/commands.h"
#include "cli/configuration.h"
#include "command/report.h"
#include "config/data_directory.h"

#include <errno.h>
#include <unistd.h>

static size_t count_enabled(const struct config *config, enum instance_type type)
{
    size_t count = 0;
    EACH(instance, config->instances)
        count += instance->enabled && instance->type == type;
    return count;
}

static json_t *problems_as_json(const struct problems *problems, bool errors)
{
    json_t *list = json_array();
    EACH(problem, problems->list) {
        if (problem->is_error != errors)
            continue;
        json_array_append_new(list, json_pack("{so sI so}", "file",
                                              json_text(bytes_of(problem->place.file)), "line",
                                              (json_int_t)problem->place.line, "cause",
                                              json_text(bytes_of(problem->cause))));
    }
    return list;
}

static void print_json(const struct configuration *configuration, const struct problems *notes,
                       bool valid)
{
    const struct problems *problems = &configuration->problems;
    const struct profile *profile = &configuration->config->settings.profile;
    json_t *report =
        json_pack("{sb so so}", "valid", valid, "errors", problems_as_json(problems, true),
                  "warnings", problems_as_json(problems, false));
    if (valid) {
        json_object_set_new(report, "profile", json_string(profile->name));
        json_object_set_new(report, "durable", json_boolean(profile_is_durable(profile)));
    }
    if (notes->list.count > 0)
        json_object_set_new(report, "notes", problems_as_json(notes, false));
    report_print(report);
}

static void print_summary(const struct configuration *configuration)
{
    const struct config *config = configuration->config;
    const struct profile *profile = &config->settings.profile;
    printf("%s is valid\n", config->paths.directory);
    printf("  profile       %s%s\n", profile->name,
           profile_is_durable(profile) ? "" : " (NON-DURABLE)");
    printf("                %s\n", profile->guarantee);
    printf("  logins        %zu HTTP, %zu SMPP\n",
           credentials_count(configuration->credentials, CREDENTIAL_HTTP),
           credentials_count(configuration->credentials, CREDENTIAL_SMPP));
    printf("  SMPP servers  %zu\n", count_enabled(config, INSTANCE_SMPP_SERVER));
    printf("  providers     %zu\n", count_enabled(config, INSTANCE_SMPP_CLIENT));
    printf("  rules         %zu\n", routing_rule_count(configuration->routing));
}

static void warn_if_unreadable(const char *path, struct problems *problems)
{
    if (path != NULL && access(path, R_OK) != 0)
        problems_warning(problems, (struct place){.file = path},
                         "%s; the service that needs this file cannot start without it",
                         strerror(errno));
}

/* These are no faults of the files, as the services may run on another machine or elsewhere. */
static void check_surroundings(const struct config *config, struct problems *problems)
{
    const struct settings *settings = &config->settings;
    const char *paths[] = {settings->http.tls.cert, settings->http.tls.key, settings->rpc.tls.cert,
                           settings->rpc.tls.key, settings->rpc.tls.ca};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        warn_if_unreadable(paths[i], problems);
    EACH(file, config->paths.files)
        warn_if_unreadable(file->path, problems);

    struct error error;
    if (!data_directory_check(config, &error))
        problems_warning(problems, (struct place){.file = config->paths.properties},
                         "a start from here would be refused: %s", error.text);
}

static enum exit_status check(const struct invocation *invocation)
{
    struct configuration configuration;
    bool valid = configuration_load(&configuration, invocation->directory);
    struct problems notes = {0};
    if (valid)
        check_surroundings(configuration.config, &notes);
    if (invocation->json) {
        print_json(&configuration, &notes, valid);
    } else {
        configuration_print_problems(&configuration, stderr);
        EACH(note, notes.list)
            (void)fprintf(stderr, "note: %s\n", note->text);
        if (valid)
            print_summary(&configuration);
    }
    problems_free(&notes);
    configuration_free(&configuration);
    return valid ? EXIT_DONE : EXIT_MISUSED;
}

const struct command check_command = {
    .name = "check",
    .summary = "Validate the three configuration files and the storage profile",
    .reports = true,
    .run = check,
};
