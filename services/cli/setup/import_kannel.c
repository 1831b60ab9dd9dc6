#include "base/file.h"
#include "cli/commands.h"
#include "command/report.h"
#include "kannel/import.h"
#include "kannel/includes.h"

#include <stdio.h>
#include <unistd.h>

struct run {
    struct kannel_conf conf;
    struct problems problems;
    struct imported imported;
    const char *paths[IMPORTED_FILE_COUNT];
};

/* All three or none: beside a file from elsewhere, the other two would mean something else. */
static bool write_files(struct run *run, const char *directory, struct error *error)
{
    if (!directory_create(directory, error))
        return false;
    for (enum imported_file file = 0; file < IMPORTED_FILE_COUNT; file++) {
        run->paths[file] =
            arena_format(&run->conf.arena, "%s/%s", directory, imported_file_name(file));
        if (file_create(run->paths[file], buffer_bytes(&run->imported.files[file]), error))
            continue;
        while (file > 0)
            unlink(run->paths[--file]);
        if (error->kind == ERROR_CONFLICT)
            error_prefix(error, "nothing was written; name a new directory with -c");
        return false;
    }
    return true;
}

static json_t *place_as_json(struct place place)
{
    return json_pack("{so sI}", "file", json_text(bytes_of(place.file)), "line",
                     (json_int_t)place.line);
}

static void print_errors(const struct problems *problems, bool json)
{
    json_t *errors = json_array();
    EACH(problem, problems->list) {
        json_t *error = place_as_json(problem->place);
        json_object_set_new(error, "cause", json_text(bytes_of(problem->cause)));
        json_array_append_new(errors, error);
        (void)fprintf(stderr, "error: %s\n", problem->text);
    }
    if (problems->error_count > problems->list.count)
        (void)fprintf(stderr, "and %zu more\n", problems->error_count - problems->list.count);
    if (json)
        report_print(json_pack("{s[] sO}", "written", "errors", errors));
    json_decref(errors);
}

static void print_json(const struct run *run)
{
    json_t *written = json_array(), *settings = json_array();
    for (enum imported_file file = 0; file < IMPORTED_FILE_COUNT; file++)
        json_array_append_new(written, json_text(bytes_of(run->paths[file])));
    EACH(group, run->conf.groups) {
        EACH(setting, group->settings) {
            if (setting->fate == FATE_CARRIED)
                continue;
            json_t *entry = place_as_json(setting->place);
            json_object_update_new(
                entry, json_pack("{ss ss ss ss}", "group", group->type, "setting", setting->name,
                                 "effect", kannel_fate_name(setting->fate), "why", setting->why));
            json_array_append_new(settings, entry);
        }
    }
    report_print(json_pack("{so s[] sI sI so}", "written", written, "errors", "providers",
                           (json_int_t)run->imported.provider_count, "logins",
                           (json_int_t)run->imported.login_count, "not_carried", settings));
}

/* The gravest come last, where a long list leaves them in sight. */
static void print_text(const struct run *run)
{
    size_t counts[FATE_BLOCKED + 1] = {0};
    for (enum kannel_fate fate = FATE_DROPPED; fate <= FATE_BLOCKED; fate++) {
        EACH(group, run->conf.groups) {
            EACH(setting, group->settings) {
                if (setting->fate != fate)
                    continue;
                printf("%s:%u: %s: %s (%s): %s\n", setting->place.file, setting->place.line,
                       kannel_fate_name(fate), setting->name, group->type, setting->why);
                counts[fate]++;
            }
        }
    }
    for (enum imported_file file = 0; file < IMPORTED_FILE_COUNT; file++)
        printf("wrote %s\n", run->paths[file]);
    printf("providers: %zu, logins: %zu; settings dropped: %zu, changed: %zu, blocked: %zu\n",
           run->imported.provider_count, run->imported.login_count, counts[FATE_DROPPED],
           counts[FATE_CHANGED], counts[FATE_BLOCKED]);
}

static enum exit_status import_kannel(const struct invocation *invocation)
{
    struct run run = {0};
    struct error error;
    enum exit_status status = EXIT_DONE;
    if (!kannel_conf_read(&run.conf, invocation->operands[0], &run.problems) ||
        !kannel_import(&run.conf, &run.imported)) {
        print_errors(&run.problems, invocation->json);
        status = EXIT_MISUSED;
    } else if (!write_files(&run, invocation->directory, &error)) {
        status = command_fail(invocation, &error);
    } else if (invocation->json) {
        print_json(&run);
    } else {
        print_text(&run);
    }
    imported_free(&run.imported);
    arena_free(&run.conf.arena);
    problems_free(&run.problems);
    return status;
}

const struct command import_kannel_command = {
    .name = "import-kannel",
    .summary = "Write a configuration from a kannel.conf, and list what was not carried over",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .reports = true,
    .run = import_kannel,
};
