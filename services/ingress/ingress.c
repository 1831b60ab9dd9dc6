#include "ingress/ingress.h"

#include "base/clock.h"
#include "callback/guard.h"
#include "ingress/http/port.h"
#include "ingress/smpp/server.h"

struct ingress {
    struct service *service;
    struct rpc_client *store; /* any number of calls may be out at once */
    struct credentials *credentials;
    struct login_states logins;
    struct authenticator *authenticator;
    struct callback_guard *callbacks;
    struct admission *admission;
    struct store_watch *watch;
    struct dialect_context dialects;
    struct http_server *http;
    struct smpp_server *smpp;
    unsigned stopping_parts; /* that have yet to finish */
};

/* The SMPP server points into the credentials, so the two change together. */
static bool configure(void *state, const struct config *config, struct error *error)
{
    struct ingress *ingress = state;
    struct problems problems = {0};
    struct credentials *credentials = credentials_load(config->paths.credentials, &problems);
    problems_log_warnings(&problems);
    bool sound = problems_check(&problems, error);
    problems_free(&problems);
    if (!sound)
        return false;

    credentials_inherit(credentials, ingress->credentials);
    if (!smpp_server_configure(ingress->smpp, config, credentials, error)) {
        credentials_free(credentials);
        return false;
    }
    credentials_free(ingress->credentials);
    ingress->credentials = credentials;
    callback_guard_configure(ingress->callbacks, config);
    return true;
}

static bool listen_for_http(struct ingress *ingress, struct error *error)
{
    ingress->dialects = (struct dialect_context){
        .service = ingress->service,
        .store = ingress->store,
        .watch = ingress->watch,
        .authenticator = ingress->authenticator,
        .admission = ingress->admission,
        .logins = &ingress->logins,
    };
    ingress->http = http_port_open(&ingress->dialects, error);
    return ingress->http != NULL;
}

static bool start(void *state, struct service *service, struct error *error)
{
    struct ingress *ingress = state;
    const struct settings *settings = &service->config->settings;
    ingress->service = service;
    struct rpc_endpoint endpoint = {
        .url = settings->rpc.url, .token = settings->rpc.token, .authority = settings->rpc.tls.ca};
    ingress->store = rpc_client_open(service->loop, &endpoint, error);
    if (ingress->store == NULL)
        return false;

    ingress->authenticator = authenticator_create(service->loop, &ingress->credentials);
    ingress->callbacks = callback_guard_create(service->config);
    ingress->admission = admission_create(ingress->store, &ingress->logins, ingress->callbacks);
    ingress->watch = store_watch_create(ingress->store, &settings->profile);
    ingress->smpp = smpp_server_create(&(struct smpp_server_options){
        .loop = service->loop,
        .store = ingress->store,
        .admission = ingress->admission,
        .logins = &ingress->logins,
        .authenticator = ingress->authenticator,
        .holder = service->holder,
    });
    return configure(ingress, service->config, error) && listen_for_http(ingress, error);
}

static void on_part_stopped(void *context)
{
    struct ingress *ingress = context;
    if (--ingress->stopping_parts == 0)
        service_stopped(ingress->service);
}

/* The HTTP port stays open meanwhile, and answers 503. */
static void stop(void *state)
{
    struct ingress *ingress = state;
    ingress->stopping_parts = 2;
    admission_stop(ingress->admission, on_part_stopped, ingress);
    smpp_server_stop(ingress->smpp, on_part_stopped, ingress);
}

static void release(void *state)
{
    struct ingress *ingress = state;
    http_server_close(ingress->http);
    smpp_server_destroy(ingress->smpp);
    authenticator_destroy(ingress->authenticator);
    store_watch_destroy(ingress->watch);
    admission_destroy(ingress->admission);
    login_states_free(&ingress->logins);
    callback_guard_destroy(ingress->callbacks);
    rpc_client_close(ingress->store);
    credentials_free(ingress->credentials);
}

static void add_checks(void *state, struct health *health)
{
    const struct ingress *ingress = state;
    store_watch_add_checks(ingress->watch, health);
}

/* A store that admits nothing still has receipts for clients, so they must be let through. */
static void answer_connected(void *state, struct http_request *request)
{
    const struct ingress *ingress = state;
    struct health health = {0};
    store_watch_add_contact(ingress->watch, &health);
    service_respond_health(request, &health);
}

static const struct http_route admin_routes[] = {{NULL, "/q/health/connected", answer_connected},
                                                 {0}};

static void write_metrics(void *state, struct buffer *out)
{
    static const struct metric_family denied = {
        "sendium_ingress_http_authentication_failures_total",
        METRIC_COUNTER,
        "HTTP requests with a wrong login, password or source address.",
        {0}};
    const struct ingress *ingress = state;
    metric_write(out, &denied, ingress->dialects.denied);
    admission_write_metrics(ingress->admission, out);
    smpp_server_write_metrics(ingress->smpp, out);
}

const struct service_definition ingress_service = {
    .name = "ingress",
    .summary = "Takes messages from HTTP and SMPP clients and admits them to the stage-store.",
    .state_size = sizeof(struct ingress),
    .stop_deadline = 15 * SECOND,
    .start = start,
    .reload = configure,
    .stop = stop,
    .release = release,
    .readiness = add_checks,
    .metrics = write_metrics,
    .admin = admin_routes,
};
