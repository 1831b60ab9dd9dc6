#include "ingress/ingress.h"

#include "base/clock.h"
#include "callback/guard.h"
#include "ingress/http/routes.h"
#include "ingress/smpp/server.h"
#include "ingress/store_watch.h"

enum {
    MOST_HTTP_CONNECTIONS = 10 * 1000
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
    const struct settings *settings = &ingress->service->config->settings;
    struct http_server_options options = {
        .host = settings->http.host,
        .port = settings->http.port,
        .certificate_path = settings->http.tls.cert,
        .key_path = settings->http.tls.key,
        .most_connections = MOST_HTTP_CONNECTIONS,
        .handler = routes_answer,
        .refuse = routes_refuse,
        .context = ingress,
    };
    ingress->http = http_server_open(ingress->service->loop, &options, error);
    if (ingress->http == NULL) {
        error_prefix(error, "sendium.http");
        return false;
    }
    log_info("the HTTP API is on %s://%s:%u", options.key_path ? "https" : "http", options.host,
             http_server_port(ingress->http));
    return true;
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
    ingress->admission = admission_create(ingress->store, &ingress->senders, ingress->callbacks);
    ingress->watch = store_watch_create(ingress->store, &settings->profile);
    ingress->smpp = smpp_server_create(&(struct smpp_server_options){
        .loop = service->loop,
        .store = ingress->store,
        .admission = ingress->admission,
        .senders = &ingress->senders,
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
    senders_free(&ingress->senders);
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
static bool answer_admin(void *state, struct http_request *request)
{
    const struct ingress *ingress = state;
    if (strcmp(request->path, "/q/health/connected") != 0)
        return false;
    struct health health = {0};
    store_watch_add_contact(ingress->watch, &health);
    service_respond_health(request, &health);
    return true;
}

static void write_metrics(void *state, struct buffer *out)
{
    static const struct metric_family denied = {
        "sendium_ingress_http_authentication_failures_total",
        METRIC_COUNTER,
        "HTTP requests with a wrong login, password or source address.",
        {0}};
    const struct ingress *ingress = state;
    metric_write(out, &denied, ingress->http_denied);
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
    .admin = answer_admin,
};
