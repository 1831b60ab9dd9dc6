#include "cli/queues/job.h"

#include "cli/commands.h"
#include "command/interruption.h"
#include "operator/names.h"

enum {
    OPTION_LOGIN,
    OPTION_UNROUTED = RPC_WAITING_UNROUTED,
    OPTION_SCHEDULED = RPC_WAITING_SCHEDULED,
    OPTION_UNROUTABLE = RPC_WAITING_UNROUTABLE,
    OPTION_OLDER_THAN,
    OPTION_LIMIT,
    OPTION_AFTER,
    OPTION_TO,
    OPTION_YES,
    OPTION_COUNT,
};

enum {
    DEFAULT_PAGE = 50,
    LONGEST_PAGE = 10000,
};

#define TAKES(name) (1U << OPTION_##name)
#define TAKES_FILTERS (TAKES(LOGIN) | TAKES(OLDER_THAN))
#define TAKES_ANY_QUEUE (TAKES_FILTERS | TAKES(UNROUTED) | TAKES(SCHEDULED) | TAKES(UNROUTABLE))

static const struct action {
    const char *name;
    bool names_a_queue;
    unsigned options;
    bool (*run)(struct queue_job *job, struct error *error);
} actions[] = {
    {"list", false, 0, queue_show_all},
    {"list", true, TAKES_ANY_QUEUE | TAKES(LIMIT) | TAKES(AFTER), queue_list},
    {"purge", true, TAKES_ANY_QUEUE | TAKES(YES), queue_purge},
    {"reroute", true, TAKES_FILTERS | TAKES(TO) | TAKES(YES), queue_reroute},
};

static size_t choose_queue(const struct invocation *invocation, struct rpc_queue_request *request)
{
    request->name = bytes_of(invocation->operands[1]);
    size_t chosen = invocation->operands[1] != NULL;
    for (size_t option = OPTION_UNROUTED; option <= OPTION_UNROUTABLE; option++) {
        if (invocation->values[option] != NULL) {
            request->waiting = (enum rpc_waiting)option;
            chosen++;
        }
    }
    return chosen;
}

/* An empty value, as from an unset variable, must not widen a purge to everything. */
static bool check_options(const struct invocation *invocation, const struct action *action,
                          struct error *error)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct command_option *option = &invocation->command->options[i];
        const char *value = invocation->values[i];
        if (value != NULL && (action->options & 1U << i) == 0)
            return FAIL(error, ERROR_INVALID, "--%s does not go with %s%s", option->name,
                        action->name, action->names_a_queue ? "" : " unless a queue is named");
        if (value != NULL && option->value != NULL && value[0] == '\0')
            return FAIL(error, ERROR_INVALID, "--%s is empty", option->name);
    }
    return true;
}

static const struct action *choose_action(const struct invocation *invocation, size_t queues,
                                          struct error *error)
{
    error_set(error, ERROR_INVALID, "the action must be list, purge or reroute");
    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++) {
        if (strcmp(invocation->operands[0], action->name) != 0)
            continue;
        if (queues == action->names_a_queue)
            return check_options(invocation, action, error) ? action : NULL;
        error_set(error, ERROR_INVALID, "%s needs one queue: a provider or a pool%s", action->name,
                  action->options & TAKES(UNROUTED) ? ", --unroutable, --scheduled or --unrouted"
                                                    : "");
    }
    return NULL;
}

static bool read_filters(const struct invocation *invocation, struct rpc_queue_request *request,
                         struct error *error)
{
    const char *age = invocation->values[OPTION_OLDER_THAN];
    const char *after = invocation->values[OPTION_AFTER];
    if (age != NULL && !duration_parse(bytes_of(age), &request->older_than))
        return FAIL(error, ERROR_INVALID, "--older-than must be a duration, such as 90s or 1h30m");
    if (after != NULL && !message_id_parse(bytes_of(after), &request->walk.after_id))
        return FAIL(error, ERROR_INVALID, "--after must be the id of a message");
    long limit = DEFAULT_PAGE;
    if (!command_number(invocation, OPTION_LIMIT, 1, LONGEST_PAGE, &limit, error))
        return false;
    request->limit = (uint64_t)limit;
    request->login = bytes_of(invocation->values[OPTION_LOGIN]);
    request->to = bytes_of(invocation->values[OPTION_TO]);
    return true;
}

static bool resolve_name(struct queue_job *job, struct error *error)
{
    struct bytes *name = &job->walk.request.name;
    struct rpc_describe_response description;
    return names_resolve_queue(name, job->store.config->instances) ||
           (store_describe(&job->store, &description, error) &&
            names_check_former_queue(*name, &description, error));
}

static enum exit_status operate(const struct invocation *invocation)
{
    struct error error;
    struct queue_job job = {.json = invocation->json,
                            .yes = invocation->values[OPTION_YES] != NULL};
    const struct action *action =
        choose_action(invocation, choose_queue(invocation, &job.walk.request), &error);
    if (action == NULL || !read_filters(invocation, &job.walk.request, &error))
        return command_fail(invocation, &error);

    interruption_defer();
    bool done = store_open(&job.store, invocation->directory, &error) &&
                (invocation->operands[1] == NULL || resolve_name(&job, &error)) &&
                names_resolve_target(&job.walk.request, job.store.config->instances, &error) &&
                action->run(&job, &error);
    store_close(&job.store);
    return done ? EXIT_DONE : command_fail(invocation, &error);
}

const struct command queue_command = {
    .name = "queue",
    .summary = "List, purge or reroute the messages that wait for a provider or a pool",
    .operands = "list|purge|reroute [NAME]",
    .least_operands = 1,
    .most_operands = 2,
    .options =
        {
            [OPTION_LOGIN] = {.name = "login",
                              .value = "LOGIN",
                              .help = "only the messages of this login"},
            [OPTION_UNROUTED] = {.name = "unrouted",
                                 .help = "in place of NAME: those that await a router"},
            [OPTION_SCHEDULED] = {.name = "scheduled",
                                  .help = "in place of NAME: those that are not due"},
            [OPTION_UNROUTABLE] = {.name = "unroutable",
                                   .help = "in place of NAME: those that no rule takes"},
            [OPTION_OLDER_THAN] = {.name = "older-than",
                                   .value = "AGE",
                                   .help = "only those of this age, such as 15m"},
            [OPTION_LIMIT] = {.name = "limit",
                              .value = "COUNT",
                              .help = "list: how many to show (default: 50)"},
            [OPTION_AFTER] = {.name = "after",
                              .value = "ID",
                              .help = "list: begin after this message"},
            [OPTION_TO] = {.name = "to",
                           .value = "PROVIDER",
                           .help = "reroute: where to (default: by the routing table)"},
            [OPTION_YES] = {.name = "yes", .help = "purge, reroute: do it without asking"},
        },
    .reports = true,
    .run = operate,
};
