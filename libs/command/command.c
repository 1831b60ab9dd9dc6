#include "command/command.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "config/config.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>

/* What getopt_long returns for options that have no letter. */
enum {
    OPTION_JSON = 256,
    OPTION_VERSION,
    OPTION_OWN, /* plus the index in the command's options */
};

enum {
    HELP_COLUMN = 24,
};

enum request {
    REQUEST_RUN,
    REQUEST_HELP,
    REQUEST_VERSION,
    REQUEST_INVALID,
};

static size_t option_count(const struct command *command)
{
    size_t count = 0;
    while (count < COMMAND_MOST_OPTIONS && command->options[count].name != NULL)
        count++;
    return count;
}

static void print_overview(const struct program *program, FILE *out)
{
    (void)fprintf(out, "Usage: %s COMMAND [-c DIR] [OPTION]...\n\n%s.\n\n", program->name,
                  program->summary);
    for (size_t i = 0; i < program->command_count; i++)
        (void)fprintf(out, "  %-14s %s\n", program->commands[i]->name,
                      program->commands[i]->summary);
    (void)fprintf(out,
                  "\n'%s COMMAND --help' lists a command's options.\n"
                  "Exit status: 0 done, 1 failed, 2 bad usage or configuration.\n",
                  program->name);
}

static void print_option(const char *letter, struct command_option option)
{
    int width = printf("  %-4s--%s %s", letter, option.name, option.value ? option.value : "");
    printf("%*s%s\n", MAX(HELP_COLUMN - width, 1), "", option.help);
}

static void print_help(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    printf("Usage: %s", invocation->name);
    if (command->operands != NULL)
        printf(" %s", command->operands);
    for (size_t i = 0; i < option_count(command); i++) {
        if (command->options[i].required)
            printf(" --%s %s", command->options[i].name, command->options[i].value);
    }
    bool has_stop = bytes_ends_with(bytes_of(command->summary), BYTES("."));
    printf(" [OPTION]...\n\n%s%s\n\n", command->summary, has_stop ? "" : ".");
    for (size_t i = 0; i < option_count(command); i++)
        print_option("", command->options[i]);
    if (command->reports)
        print_option("", (struct command_option){.name = "json", .help = "report as JSON"});
    print_option("-c,", (struct command_option){
                            .name = "config",
                            .value = "DIR",
                            .help = "the configuration (default: $SENDIUM_CONF_DIR, else conf)"});
    print_option("-h,", (struct command_option){.name = "help", .help = "show this help"});
    print_option("", (struct command_option){.name = "version", .help = "show the version"});
    if (command->notes != NULL)
        printf("\n%s\n", command->notes);
}

static bool is_complete(const struct invocation *invocation, struct error *error)
{
    const struct command *command = invocation->command;
    size_t count = 0;
    while (invocation->operands[count] != NULL)
        count++;
    if (count < command->least_operands)
        return FAIL(error, ERROR_INVALID, "it needs %s", command->operands);
    if (count > command->most_operands)
        return FAIL(error, ERROR_INVALID,
                    "an argument belongs to no option; quote a value that "
                    "holds spaces");
    for (size_t i = 0; i < option_count(command); i++) {
        if (command->options[i].required && invocation->values[i] == NULL)
            return FAIL(error, ERROR_INVALID, "--%s is required", command->options[i].name);
    }
    return true;
}

/* An unknown option is named without its value, which may be a password. */
static void explain_bad_option(int found, const char *argument, struct error *error)
{
    if (found == ':')
        error_set(error, ERROR_INVALID, "%s needs a value", argument);
    else if (optopt != 0 && optopt != 'h' && optopt < OPTION_JSON)
        error_set(error, ERROR_INVALID, "-%c is not an option of this command", optopt);
    else
        error_set(error, ERROR_INVALID, "%.*s %s", (int)strcspn(argument, "="), argument,
                  optopt == 0 ? "is not an option of this command" : "takes no value");
}

/* `argv` starts with the command's name. */
static enum request parse(struct invocation *invocation, int argc, char **argv, struct error *error)
{
    const struct command *command = invocation->command;
    struct option options[COMMAND_MOST_OPTIONS + 5] = {
        {"config", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, OPTION_VERSION},
    };
    struct option *next = &options[3];
    if (command->reports)
        *next++ = (struct option){"json", no_argument, NULL, OPTION_JSON};
    for (size_t i = 0; i < option_count(command); i++)
        *next++ = (struct option){command->options[i].name,
                                  command->options[i].value ? required_argument : no_argument, NULL,
                                  OPTION_OWN + (int)i};

    for (int found; (found = getopt_long(argc, argv, ":c:h", options, NULL)) != -1;) {
        if (found == 'h' || found == OPTION_VERSION)
            return found == 'h' ? REQUEST_HELP : REQUEST_VERSION;
        if (found == 'c') {
            invocation->directory = optarg;
        } else if (found == OPTION_JSON) {
            invocation->json = true;
        } else if (found >= OPTION_OWN) {
            invocation->values[found - OPTION_OWN] = optarg ? optarg : "";
        } else {
            explain_bad_option(found, argv[optind - 1], error);
            return REQUEST_INVALID;
        }
    }
    invocation->directory = config_directory(invocation->directory);
    invocation->operands = argv + optind;
    return is_complete(invocation, error) ? REQUEST_RUN : REQUEST_INVALID;
}

static enum exit_status print_version(const char *product)
{
    printf("%s %s\n", product, SENDIUM_VERSION);
    return EXIT_DONE;
}

bool command_parse(struct invocation *invocation, int argc, char **argv, enum exit_status *status)
{
    struct error error;
    enum request request = parse(invocation, argc, argv, &error);
    if (request == REQUEST_HELP)
        print_help(invocation);
    else if (request == REQUEST_VERSION)
        print_version(invocation->product);
    else if (request == REQUEST_INVALID)
        (void)fprintf(stderr, "%s: %s\nTry '%s --help'.\n", invocation->name, error.text,
                      invocation->name);
    *status = request == REQUEST_INVALID ? EXIT_MISUSED : EXIT_DONE;
    return request == REQUEST_RUN;
}

static enum exit_status invoke(const struct program *program, const struct command *command,
                               int argc, char **argv)
{
    char *name = string_format("%s %s", program->name, command->name);
    struct invocation invocation = {name, "sendium", command, .operands = argv + 1};
    enum exit_status status;
    if (command->delegates || command_parse(&invocation, argc, argv, &status))
        status = command->run(&invocation);
    free(name);
    return status;
}

static enum exit_status dispatch(const struct program *program, int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < program->command_count; i++) {
        if (strcmp(name, program->commands[i]->name) == 0)
            return invoke(program, program->commands[i], argc - 1, argv + 1);
    }
    if (strcmp(name, "--version") == 0)
        return print_version("sendium");
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_overview(program, stdout);
        return EXIT_DONE;
    }
    if (argc > 1)
        (void)fprintf(stderr, "%s: '%s' is not a command\n\n", program->name, name);
    print_overview(program, stderr);
    return EXIT_MISUSED;
}

int command_main(const struct program *program, int argc, char **argv)
{
    enum exit_status status = dispatch(program, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "%s: cannot write the result: %s\n", program->name, strerror(errno));
        status = EXIT_FAILED;
    }
    return (int)status;
}

enum exit_status command_fail(const struct invocation *invocation, const struct error *error)
{
    (void)fprintf(stderr, "%s: %s\n", invocation->name, error->text);
    bool misused = error->kind == ERROR_INVALID || error->kind == ERROR_UNSUPPORTED;
    return misused ? EXIT_MISUSED : EXIT_FAILED;
}

static bool parse_number(const char *text, int64_t *number)
{
    if (strncmp(text, "0x", 2) != 0)
        return bytes_to_integer(bytes_of(text), number);
    char *end;
    *number = strtoll(text, &end, 16);
    return *end == '\0';
}

bool command_number(const struct invocation *invocation, size_t option, long least, long most,
                    long *number, struct error *error)
{
    const char *text = invocation->values[option];
    int64_t value = *number;
    if (text != NULL && (!parse_number(text, &value) || value < least || value > most))
        return FAIL(error, ERROR_INVALID, "--%s must be a whole number from %ld to %ld",
                    invocation->command->options[option].name, least, most);
    *number = (long)value;
    return true;
}
