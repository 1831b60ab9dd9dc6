/* Runs the router's own code on the files as they are. No service is needed, and nothing is sent.
 */
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/messages/sample.h"
#include "command/report.h"
#include "sms/text.h"

enum {
    OPTION_LOGIN = SAMPLE_OPTION_COUNT,
    OPTION_ACCOUNT,
    OPTION_SMSC,
    OPTION_SERVER,
    OPTION_DOWN,
};

struct explanation {
    const struct invocation *invocation;
    struct configuration configuration;
    struct routing *filters; /* the providers' own, as the dispatcher has them */
    struct envelope envelope;
    struct buffer body;
    json_t *steps;
};

static json_t *text_or_null(const char *text)
{
    return text ? json_text(bytes_of(text)) : json_null();
}

static void note_step(void *context, const struct routing_step *step)
{
    const struct explanation *explanation = context;
    const char *outcome = step_outcome_name(step->outcome);
    json_array_append_new(explanation->steps,
                          json_pack("{so si si so ss so}", "table", text_or_null(step->table),
                                    "depth", step->depth, "line", step->line, "rule",
                                    text_or_null(step->rule), "outcome", outcome, "detail",
                                    text_or_null(step->detail)));
    if (explanation->invocation->json)
        return;
    if (step->line > 0)
        printf("line %-4u %-9s %*s%s", step->line, outcome, 2 * (int)step->depth, "", step->rule);
    else
        printf("filter    %-9s %s of %s", outcome, step->rule, step->table);
    printf(step->detail ? "  (%s)\n" : "%s\n", step->detail ? step->detail : "");
}

static const struct instance *find_named(const struct explanation *explanation, struct bytes name,
                                         enum instance_type type, struct error *error)
{
    const struct instance *found =
        instance_find(explanation->configuration.config->instances, name);
    if (found != NULL && found->type == type)
        return found;
    error_set(error, ERROR_INVALID, "no %s instance is named \"%.*s\"", instance_type_name(type),
              BYTES_ARGUMENTS(name));
    return NULL;
}

static struct provider_state state_of(void *context, const char *provider)
{
    const struct explanation *explanation = context;
    struct instance_list instances = explanation->configuration.config->instances;
    const struct instance *instance = instance_find(instances, bytes_of(provider));
    struct bytes down = bytes_of(explanation->invocation->values[OPTION_DOWN]);
    for (struct bytes name; bytes_split(&down, BYTES(","), &name);) {
        if (instance_find(instances, bytes_trim(name)) == instance)
            return (struct provider_state){.down_for = DAY};
    }
    return (struct provider_state){.bound = true, .paused = instance->paused};
}

static bool set_scene(struct explanation *explanation, struct error *error)
{
    const char *const *values = explanation->invocation->values;
    struct envelope *envelope = &explanation->envelope;
    if (!sample_compose(explanation->invocation, envelope, &explanation->body, error))
        return false;
    envelope->login = bytes_of(values[OPTION_LOGIN] ? values[OPTION_LOGIN] : "");
    envelope->account = bytes_of(values[OPTION_ACCOUNT]);
    envelope->message_center = bytes_of(values[OPTION_SMSC]);
    if (values[OPTION_SERVER] != NULL) {
        const struct instance *server =
            find_named(explanation, bytes_of(values[OPTION_SERVER]), INSTANCE_SMPP_SERVER, error);
        if (server == NULL)
            return false;
        envelope->origin = ORIGIN_SMPP;
        envelope->ingress = bytes_of(server->name);
        const struct credential *credential = credentials_find(
            explanation->configuration.credentials, CREDENTIAL_SMPP, envelope->login);
        if (credential != NULL && envelope->account.data == NULL)
            envelope->account = credential->account;
    }

    struct bytes down = bytes_of(values[OPTION_DOWN]);
    for (struct bytes name; bytes_split(&down, BYTES(","), &name);) {
        if (find_named(explanation, bytes_trim(name), INSTANCE_SMPP_CLIENT, error) == NULL)
            return false;
    }
    routing_observe(explanation->configuration.routing, state_of, explanation);
    return true;
}

/* The destination, with the message as it would leave. */
static json_t *describe(struct explanation *explanation, const struct destination *destination,
                        const struct envelope *envelope)
{
    struct routing_request request = {envelope, .trace = note_step, .context = explanation};
    struct decision last = routing_filter(explanation->filters, destination->provider, &request);
    envelope = last.rewritten ? last.rewritten : envelope;
    struct buffer text = {0};
    text_decode(envelope->body, envelope->alphabet, &text);
    json_t *description =
        json_pack("{so so sb so so so so}", "provider", text_or_null(destination->provider), "pool",
                  text_or_null(destination->pool), "reports", destination->reports, "from",
                  json_text(envelope->from.text), "to", json_text(envelope->to.text), "text",
                  json_text(buffer_bytes(&text)), "rejected", text_or_null(last.reason));
    buffer_free(&text);
    return description;
}

static const char *field(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static void print_destination(const json_t *destination)
{
    bool reports = json_is_true(json_object_get(destination, "reports"));
    printf("%s %s", reports ? "goes to" : "a copy goes to", field(destination, "provider"));
    if (field(destination, "pool"))
        printf(", of the pool %s", field(destination, "pool"));
    if (field(destination, "rejected"))
        printf(", whose filter rejects it: %s\n", field(destination, "rejected"));
    else
        printf(": from %s to %s, \"%s\"\n", field(destination, "from"), field(destination, "to"),
               field(destination, "text"));
}

static enum exit_status explain(struct explanation *explanation)
{
    struct routing_request request = {&explanation->envelope, .trace = note_step,
                                      .context = explanation};
    struct decision decision = routing_decide(explanation->configuration.routing, &request);
    const struct envelope *envelope = decision.rewritten ? decision.rewritten : request.envelope;
    json_t *destinations = json_array();
    bool leaves = false;
    EACH(destination, decision.destinations) {
        json_t *description = describe(explanation, destination, envelope);
        leaves = leaves || (destination->reports && !field(description, "rejected"));
        json_array_append_new(destinations, description);
    }

    if (explanation->invocation->json) {
        report_print(json_pack("{ss so sO sO}", "verdict", routing_verdict_name(decision.verdict),
                               "reason", text_or_null(decision.reason), "destinations",
                               destinations, "steps", explanation->steps));
    } else if (decision.verdict == ROUTING_ROUTED) {
        for (size_t i = 0; i < json_array_size(destinations); i++)
            print_destination(json_array_get(destinations, i));
    } else {
        printf("%s: %s\n", routing_verdict_name(decision.verdict),
               decision.reason ? decision.reason : "it would wait for a route until it expires");
    }
    json_decref(destinations);
    return leaves ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status route(const struct invocation *invocation)
{
    struct explanation explanation = {.invocation = invocation, .steps = json_array()};
    struct configuration *configuration = &explanation.configuration;
    enum exit_status status = EXIT_MISUSED;
    struct error error;
    if (!configuration_load(configuration, invocation->directory)) {
        configuration_print_problems(configuration, stderr);
    } else if (!set_scene(&explanation, &error)) {
        status = command_fail(invocation, &error);
    } else {
        explanation.filters =
            routing_of_filters(configuration->config->instances, &configuration->problems);
        status = explain(&explanation);
    }
    routing_free(explanation.filters);
    json_decref(explanation.steps);
    buffer_free(&explanation.body);
    configuration_free(configuration);
    return status;
}

const struct command route_command = {
    .name = "route",
    .summary = "Explain which rules and destinations a sample message would take",
    .options =
        {
            SAMPLE_OPTIONS(false),
            [OPTION_LOGIN] = {"login", "NAME", .help = "who sends it"},
            [OPTION_ACCOUNT] = {"account", "NAME", .help = "its owner_id (default: the login's)"},
            [OPTION_SMSC] = {"smsc", "NAME", .help = "its message_center"},
            [OPTION_SERVER] = {"server", "NAME",
                               .help = "the SMPP server that it comes through (default: HTTP)"},
            [OPTION_DOWN] = {"down", "NAME,...",
                             .help = "providers that have no bind (default: all have one)"},
        },
    .reports = true,
    .run = route,
};
