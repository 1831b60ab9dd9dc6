#include "ingress/http/v1/v1.h"

#include "ingress/http/v1/lookup.h"
#include "ingress/http/v1/send.h"

#include <openssl/evp.h>

static const struct operation {
    const char *method;
    const char *path; /* a "*" at its end is an id */
    v1_operation *answer;
} operations[] = {
    {"POST", "/v1/messages", v1_send},
    {"GET", "/v1/messages/*", v1_read},
    {"DELETE", "/v1/messages/*", v1_cancel},
};

struct unproven_call {
    struct v1_call call;
    const struct operation *operation;
};

bool v1_has_path(const char *path)
{
    return strcmp(path, "/v1") == 0 || bytes_starts_with(bytes_of(path), BYTES("/v1/"));
}

static bool matches(struct bytes pattern, struct bytes path, struct bytes *id)
{
    if (!bytes_ends_with(pattern, BYTES("*")))
        return bytes_equal(pattern, path);
    struct bytes prefix = bytes_head(pattern, pattern.size - 1);
    *id = bytes_skip(path, prefix.size);
    return bytes_starts_with(path, prefix) && id->size > 0 &&
           memchr(id->data, '/', id->size) == NULL;
}

/* NULL once it has refused the request. */
static const struct operation *find_operation(struct v1_call *call)
{
    struct http_request *request = call->request;
    const char *allow = NULL;
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        const struct operation *operation = &operations[i];
        if (!matches(bytes_of(operation->path), bytes_of(request->path), &call->id))
            continue;
        if (strcmp(operation->method, request->method) == 0)
            return operation;
        allow = allow ? arena_format(request->arena, "%s, %s", allow, operation->method)
                      : operation->method;
    }
    struct v1_problem problem = {.status = 404,
                                 .detail = "There is no such path; messages go to /v1/messages"};
    if (allow != NULL)
        problem = (struct v1_problem){
            .status = 405,
            .detail = arena_format(request->arena, "This path takes only %s", allow),
            .allow = allow};
    v1_problem_respond(request, &problem);
    return NULL;
}

static void deny(const struct v1_call *call, const char *detail)
{
    call->ingress->http_denied++;
    v1_problem_respond(call->request, &(struct v1_problem){.status = 401, .detail = detail});
}

static void on_authenticated(void *context, enum authentication result,
                             const struct credential *credential)
{
    const struct unproven_call *unproven = context;
    if (result == AUTHENTICATION_OK)
        unproven->operation->answer(&unproven->call, credential);
    else if (result == AUTHENTICATION_UNVERIFIED)
        v1_problem_respond(unproven->call.request,
                           &(struct v1_problem){
                               .status = 503,
                               .detail = AUTHENTICATOR_BUSY,
                               .wait = authenticator_wait(unproven->call.ingress->authenticator)});
    else
        deny(&unproven->call, "The login, its secret or your address is not accepted");
}

/* RFC 7617: the base64 of a name, a colon and a password. */
static bool read_basic(struct bytes encoded, struct arena *arena, struct login_attempt *attempt)
{
    uint8_t *decoded = ARENA_NEW(arena, uint8_t, encoded.size);
    int size = EVP_DecodeBlock(decoded, encoded.data, (int)encoded.size);
    if (size <= 0)
        return false;
    size -= bytes_ends_with(encoded, BYTES("=")) + bytes_ends_with(encoded, BYTES("=="));
    attempt->password = bytes_at(decoded, (size_t)size);
    return bytes_split(&attempt->password, BYTES(":"), &attempt->name) &&
           attempt->password.data != NULL;
}

static void authenticate(struct unproven_call *unproven)
{
    struct ingress *ingress = unproven->call.ingress;
    struct http_request *request = unproven->call.request;
    struct bytes secret = bytes_trim(http_request_header(request, "Authorization"));
    struct bytes scheme = {0};
    (void)bytes_split(&secret, BYTES(" "), &scheme);
    secret = bytes_trim(secret);

    struct login_attempt attempt = {.type = CREDENTIAL_HTTP,
                                    .peer = request->peer,
                                    .done = on_authenticated,
                                    .context = unproven};
    if (secret.size > 0 && bytes_equal_ignoring_case(scheme, BYTES("Bearer"))) {
        const struct credential *credential = NULL;
        enum authentication result =
            credentials_authenticate_key(ingress->credentials, secret, request->peer, &credential);
        on_authenticated(unproven, result, credential);
    } else if (secret.size > 0 && bytes_equal_ignoring_case(scheme, BYTES("Basic")) &&
               read_basic(secret, request->arena, &attempt)) {
        authenticator_check(ingress->authenticator, &attempt);
    } else {
        deny(&unproven->call, "Send an Authorization header: Basic with a login and its password, "
                              "or Bearer with an apiKey");
    }
}

void v1_answer(struct ingress *ingress, struct http_request *request)
{
    struct unproven_call *unproven = ARENA_NEW(request->arena, struct unproven_call, 1);
    unproven->call = (struct v1_call){.ingress = ingress, .request = request};
    unproven->operation = find_operation(&unproven->call);
    if (unproven->operation != NULL)
        authenticate(unproven);
}
