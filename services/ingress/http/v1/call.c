#include "ingress/http/v1/call.h"

#include <openssl/evp.h>

struct unproven_call {
    struct v1_call call;
    v1_operation *operation;
};

static void deny(const struct v1_call *call, const char *detail)
{
    call->ingress->denied++;
    v1_problem_respond(call->request, &(struct v1_problem){.status = 401, .detail = detail});
}

static void on_authenticated(void *context, enum authentication result,
                             const struct credential *credential)
{
    const struct unproven_call *unproven = context;
    if (result == AUTHENTICATION_OK)
        unproven->operation(&unproven->call, credential);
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

void v1_call_begin(struct dialect_context *ingress, struct http_request *request,
                   v1_operation *operation)
{
    struct unproven_call *unproven = ARENA_NEW(request->arena, struct unproven_call, 1);
    *unproven = (struct unproven_call){{ingress, request}, operation};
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
            authenticator_check_key(ingress->authenticator, secret, request->peer, &credential);
        on_authenticated(unproven, result, credential);
    } else if (secret.size > 0 && bytes_equal_ignoring_case(scheme, BYTES("Basic")) &&
               read_basic(secret, request->arena, &attempt)) {
        authenticator_check(ingress->authenticator, &attempt);
    } else {
        deny(&unproven->call, "Send an Authorization header: Basic with a login and its password, "
                              "or Bearer with an apiKey");
    }
}
