#include "ingress/http/sendsms/sendsms.h"

#include "accounts/credentials.h"
#include "base/clock.h"
#include "http/form.h"
#include "http/media_type.h"
#include "ingress/http/dialect/fields.h"
#include "ingress/http/sendsms/compose.h"

#include <stdio.h>

enum {
    ID_STRIDE = sizeof(struct message_id_text), /* an id and the character after it */
    MOST_IDS_IN_HEADER = 100,                   /* proxies refuse much longer headers */
};

/* A request whose messages are on their way to the store. It lives in the request's arena. */
struct sending {
    struct dialect_context *ingress;
    struct http_request *request;
    struct parameters parameters;
    size_t count;
    size_t answered;
    size_t accepted;
    char *ids;                     /* for each recipient: an id and a line feed, or NULs */
    const struct refusal *refusal; /* the first */
};

static struct http_response response_of(const struct sending *sending, unsigned status,
                                        struct bytes body)
{
    const char *content_type = sending->parameters.kannel ? "text/html" : HTTP_TEXT;
    return (struct http_response){.status = status, .content_type = content_type, .body = body};
}

static void respond(const struct sending *sending, unsigned status, struct bytes body,
                    struct http_header header)
{
    struct http_response response = response_of(sending, status, body);
    response.headers[0] = header;
    http_respond(sending->request, &response);
}

/* The ids of the accepted, as one string. */
static const char *close_gaps(const struct sending *sending)
{
    char *end = sending->ids;
    for (size_t i = 0; i < sending->count; i++) {
        const char *id = sending->ids + i * ID_STRIDE;
        if (*id != '\0')
            end = (char *)memmove(end, id, ID_STRIDE) + ID_STRIDE;
    }
    *end = '\0';
    return sending->ids;
}

static void refuse(const struct sending *sending, const struct refusal *refusal)
{
    const char *text = refusal->text;
    if (sending->parameters.kannel && refusal->cause == REFUSAL_CALLBACK)
        text = "DLR-URL field misformed, rejected";
    if (sending->accepted > 0)
        text = arena_format(sending->request->arena, "%s; %zu of %zu recipients were accepted:\n%s",
                            text, sending->accepted, sending->count, close_gaps(sending));
    struct http_response response =
        response_of(sending, refusal_http_status(refusal->cause), bytes_of(text));
    response.wait = refusal->wait;
    http_respond(sending->request, &response);
}

static void acknowledge(const struct sending *sending)
{
    if (!sending->parameters.kannel) {
        respond(sending, 202, bytes_at(sending->ids, sending->count * ID_STRIDE - 1),
                (struct http_header){0});
        return;
    }
    size_t shown = MIN(sending->count, MOST_IDS_IN_HEADER);
    for (size_t i = 1; i <= shown; i++)
        sending->ids[i * ID_STRIDE - 1] = i < shown ? ',' : '\0';
    respond(sending, 202,
            store_watch_any_provider_bound(sending->ingress->watch)
                ? BYTES("0: Accepted for delivery")
                : BYTES("3: Queued for later delivery"),
            (struct http_header){"X-Message-Id", sending->ids});
}

static void on_result(void *context, const struct admission_result *result)
{
    struct sending *sending = context;
    if (result->refusal == NULL) {
        struct message_id_text *id = (struct message_id_text *)sending->ids + result->tag;
        sending->accepted++;
        *id = message_id_format(result->id);
        id->text[ID_STRIDE - 1] = '\n';
    } else if (sending->refusal == NULL) {
        sending->refusal = refusal_copy(sending->request->arena, result->refusal);
    }
    if (++sending->answered < sending->count)
        return;
    if (sending->refusal != NULL)
        refuse(sending, sending->refusal);
    else
        acknowledge(sending);
}

/* Kannel's own POST: the parameters are headers, and the body is the text. */
static void gather_headers(const struct http_request *request, struct parameters *parameters)
{
    struct bytes *values = parameters->values;
    for (enum parameter i = 0; i < PARAMETER_COUNT; i++) {
        char name[32];
        (void)snprintf(name, sizeof(name), "X-Kannel-%s", parameter_title(i));
        values[i] = http_request_header(request, name);
    }
    values[PARAMETER_TEXT] = request->body;

    struct buffer udh = {0};
    values[PARAMETER_UDH] = buffer_append_from_hex(&udh, values[PARAMETER_UDH])
                                ? arena_copy(request->arena, buffer_bytes(&udh))
                                : form_unescape(values[PARAMETER_UDH], request->arena);
    buffer_free(&udh);
}

static bool gather(const struct http_request *request, struct parameters *parameters,
                   struct refusal *refusal)
{
    if (strcmp(request->method, "GET") == 0)
        return parameters_add_form(parameters, request->query, request->arena, refusal);

    struct media_type media = media_type_read(http_request_header(request, "Content-Type"));
    struct bytes type = media.name;
    if (bytes_equal_ignoring_case(type, BYTES("application/x-www-form-urlencoded")) ||
        (!parameters->kannel && request->body.size == 0))
        return parameters_add_form(parameters, request->body, request->arena, refusal) &&
               parameters_add_form(parameters, request->query, request->arena, refusal);
    if (!parameters->kannel)
        return REFUSE(refusal, REFUSAL_MALFORMED,
                      "The Content-Type must be application/x-www-form-urlencoded");

    gather_headers(request, parameters);
    struct bytes *values = parameters->values;
    if (bytes_equal_ignoring_case(type, BYTES("text/plain")))
        values[PARAMETER_CHARSET] = media.charset.data ? media.charset : BYTES("ISO-8859-1");
    else if (type.size > 0 && !bytes_equal_ignoring_case(type, BYTES("application/octet-stream")))
        return REFUSE(refusal, REFUSAL_MALFORMED, "Invalid content-type");
    else if (values[PARAMETER_CODING].size == 0)
        values[PARAMETER_CODING] = BYTES("1");
    return true;
}

/* The answer does not say what was wrong. */
static void deny(const struct sending *sending)
{
    sending->ingress->denied++;
    if (sending->parameters.kannel)
        respond(sending, 403, BYTES("Authorization failed for sendsms"), (struct http_header){0});
    else
        respond(
            sending, 401,
            BYTES(
                "Invalid credentials: the username, the password or your address is not accepted"),
            (struct http_header){0});
}

static bool submit(struct sending *sending, const struct credential *credential,
                   struct refusal *refusal)
{
    struct parameters *parameters = &sending->parameters;
    struct arena *arena = sending->request->arena;
    /* Only now, since a reload may have come while the password was checked. */
    parameters->tlvs = sending->ingress->service->config->settings.http.tlvs;
    struct envelopes envelopes;
    if (!compose_envelopes(parameters, clock_now(), arena, &envelopes, refusal))
        return false;
    EACH(envelope, envelopes)
        callback_rule_apply(sending->request, envelope);
    sending->count = envelopes.count;
    sending->ids = arena_allocate(arena, envelopes.count + 1, ID_STRIDE);
    struct submission submission = {.credential = credential,
                                    .envelopes = envelopes.items,
                                    .count = envelopes.count,
                                    .is_fan_out = true,
                                    .done = on_result,
                                    .context = sending};
    return admission_submit(sending->ingress->admission, &submission, refusal);
}

static void on_authenticated(void *context, enum authentication result,
                             const struct credential *credential)
{
    struct sending *sending = context;
    struct refusal refusal;
    if (result == AUTHENTICATION_UNVERIFIED)
        refuse(sending, &(struct refusal){REFUSAL_UNAVAILABLE, AUTHENTICATOR_BUSY,
                                          authenticator_wait(sending->ingress->authenticator)});
    else if (result != AUTHENTICATION_OK)
        deny(sending);
    else if (!submit(sending, credential, &refusal))
        refuse(sending, &refusal);
}

static void answer(struct dialect_context *ingress, struct http_request *request, bool kannel)
{
    struct sending *sending = ARENA_NEW(request->arena, struct sending, 1);
    struct parameters *parameters = &sending->parameters;
    sending->ingress = ingress;
    sending->request = request;
    parameters->kannel = kannel;
    if (strcmp(request->method, "GET") != 0 && strcmp(request->method, "POST") != 0) {
        respond(sending, 405, BYTES("Use GET or POST"), (struct http_header){"Allow", "GET, POST"});
        return;
    }

    struct refusal refusal;
    if (!gather(request, parameters, &refusal)) {
        refuse(sending, &refusal);
        return;
    }
    struct login_attempt attempt = {
        .type = CREDENTIAL_HTTP,
        .name = parameters->values[PARAMETER_USERNAME],
        .password = parameters->values[PARAMETER_PASSWORD],
        .peer = request->peer,
        .done = on_authenticated,
        .context = sending,
    };
    authenticator_check(ingress->authenticator, &attempt);
}

static void answer_as_sendium(void *context, struct http_request *request)
{
    answer(context, request, false);
}

static void answer_as_kannel(void *context, struct http_request *request)
{
    answer(context, request, true);
}

static const struct http_route routes[] = {
    {NULL, "/sendsms", answer_as_sendium},
    {NULL, "/cgi-bin/sendsms", answer_as_kannel},
    {0},
};

const struct dialect sendsms_dialect = {routes, http_respond};
