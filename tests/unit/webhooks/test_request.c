#include "formats/signature.h"
#include "message/envelope.h"
#include "webhooks/request.h"

#include <criterion/criterion.h>

static struct webhook_request request;

static void release(void)
{
    credentials_free(request.credentials);
    webhook_request_free(&request);
}

/* That of the Standard Webhooks libraries' own example. */
#define SECRET "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

static void load_logins(void)
{
    struct problems problems = {0};
    request.credentials = credentials_parse(
        "logins",
        BYTES("credentials: [{type: HTTP, systemId: shop, password: a, callbackSecret: " SECRET
              "}]"),
        &problems);
    cr_assert_not_null(request.credentials);
    problems_free(&problems);
}

TestSuite(request, .init = load_logins, .fini = release);

static struct http_call build(struct envelope envelope, struct rpc_event event)
{
    struct http_call call = {0};
    webhook_request_build(&request, &(struct rpc_outbox_item){.event = event}, &envelope, 1500,
                          &call);
    return call;
}

static const char *expand(enum origin origin, const char *url, uint32_t kind, bool from_receipt)
{
    return build((struct envelope){.origin = origin, .callback_url = bytes_of(url)},
                 (struct rpc_event){
                     .kind = kind, .from_receipt = from_receipt, .text = BYTES("id:1 a&%d z")})
        .url;
}

Test(request, escapes_are_expanded_once_and_percent_encoding_is_left_alone)
{
    cr_assert_str_eq(
        expand(ORIGIN_KANNEL, "/?k=a%26%d0%b0&s=%d&r=%A&%%d%z%", RECEIPT_DELIVERED, true),
        "/?k=a%26%d0%b0&s=1&r=id%3A1+a%26%25d+z&%d%z%");
}

Test(request, the_dialects_differ_in_the_id_and_in_rejections)
{
    cr_assert_str_eq(expand(ORIGIN_KANNEL, "%d/%s", RECEIPT_REJECTED, false), "16/a%26%25d");
    cr_assert_str_eq(expand(ORIGIN_SENDSMS, "%d/%s", RECEIPT_REJECTED, false),
                     "2/00000000-0000-0000-0000-000000000000");
    cr_assert_str_eq(expand(ORIGIN_KANNEL, "%d", RECEIPT_EXPIRED, true), "2");
}

Test(request, inbound_messages_are_posted_in_utf8)
{
    struct webhook_provider provider = {.name = BYTES("carrier"), .url = BYTES("/?t=%a")};
    request.providers = (struct webhook_providers){.list = {&provider, 1}};
    struct envelope inbound = {.origin = ORIGIN_PROVIDER,
                               .ingress = BYTES("carrier"),
                               .callback_url = BYTES("/stored-by-the-first-release"),
                               .body = BYTES("\0O\0l\0\xE1"),
                               .alphabet = ALPHABET_UCS2,
                               .data_coding = 8};
    struct http_call call = build(inbound, (struct rpc_event){.incomplete = true});
    cr_assert_str_eq(call.url, "/?t=Ol%C3%A1");
    cr_assert(bytes_starts_with(call.body, BYTES("{\"from\":\"\",\"to\":\"\",\"text\":\"Olá\",")));
    cr_assert(bytes_ends_with(call.body, BYTES("\"dataCoding\":8,\"incomplete\":true}")));
    provider.format = FORWARD_FORM;
    call = build(inbound, (struct rpc_event){0});
    cr_assert(bytes_starts_with(call.body, BYTES("text=Ol%C3%A1&timestamp=")));
}

Test(request, the_signature_is_that_of_the_published_example)
{
    struct buffer out = {0};
    signature_append(
        &out, credentials_find(request.credentials, CREDENTIAL_HTTP, BYTES("shop"))->callback_keys,
        &(struct signed_content){"msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330,
                                 BYTES("{\"test\": 2432232314}")});
    cr_assert_str_eq(buffer_string(&out), "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    buffer_free(&out);
}

Test(request, only_json_callbacks_of_a_login_with_a_secret_are_signed)
{
    struct envelope envelope = {.origin = ORIGIN_JSON, .login = BYTES("shop")};
    struct http_call call = build(envelope, (struct rpc_event){.occurred_at = 9000});
    cr_assert_str_eq(call.headers[2], "webhook-timestamp: 1");
    cr_assert(bytes_starts_with(bytes_of(call.headers[3]), BYTES("webhook-signature: v1,")));

    envelope.origin = ORIGIN_KANNEL;
    cr_assert_null(build(envelope, (struct rpc_event){0}).headers[3]);
    envelope = (struct envelope){.origin = ORIGIN_JSON, .login = BYTES("removed")};
    cr_assert_null(build(envelope, (struct rpc_event){0}).headers[3]);
}
