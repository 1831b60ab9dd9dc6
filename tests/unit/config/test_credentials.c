#include "support.h"

#include "accounts/credentials.h"

#include <arpa/inet.h>

static struct problems problems;
static struct credentials *credentials;
static const struct credential *who;

static const char *load(const char *text)
{
    problems_free(&problems);
    credentials = credentials_parse("c.yml", bytes_of(text), &problems);
    return report_of(&problems);
}

static enum authentication log_in(enum credential_type type, const char *name, const char *password,
                                  const char *from)
{
    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_addr = {inet_addr(from)}};
    return credentials_authenticate(credentials, type, bytes_of(name), bytes_of(password),
                                    (struct sockaddr *)&peer, &who);
}

#define HTTP(name, password) log_in(CREDENTIAL_HTTP, name, password, "127.0.0.1")
#define SMPP(name, password) log_in(CREDENTIAL_SMPP, name, password, "127.0.0.1")

Test(credentials, http_and_smpp_logins_are_separate)
{
    load("\xEF\xBB\xBF"
         "credentials:\r\n"
         "- {type: HTTP, systemId: app, password: 007, accountId: unused}\r\n"
         "- type: SMPP\r\n  systemId: app\r\n  password: other\r\n  accountId: acme\r\n");
    cr_assert_eq(HTTP("app", "007"), AUTHENTICATION_OK);
    cr_assert(bytes_is(who->account, "app"));
    cr_assert_eq(SMPP("app", "other"), AUTHENTICATION_OK);
    cr_assert(bytes_is(who->account, "acme"));
    cr_assert_eq(credentials_find(credentials, CREDENTIAL_SMPP, BYTES("app")), who);
    cr_assert_eq(HTTP("app", "other"), AUTHENTICATION_WRONG_PASSWORD);
    cr_assert_eq(HTTP("app", NULL), AUTHENTICATION_WRONG_PASSWORD);
    cr_assert_eq(SMPP("App", "other"), AUTHENTICATION_UNKNOWN_LOGIN);
    cr_assert_eq(HTTP(NULL, NULL), AUTHENTICATION_UNKNOWN_LOGIN);
}

Test(credentials, an_api_key_stands_for_the_name_and_never_becomes_the_login)
{
    load("credentials:\n- {type: HTTP, apiKey: alone}\n"
         "- {type: HTTP, systemId: web, password: pw, apiKey: paired}\n");
    cr_assert_eq(HTTP("alone", ""), AUTHENTICATION_OK);
    cr_assert(bytes_starts_with(who->login, BYTES("key-")));
    cr_assert_eq(HTTP((const char *)who->login.data, ""), AUTHENTICATION_WRONG_PASSWORD);
    cr_assert_eq(HTTP("paired", ""), AUTHENTICATION_WRONG_PASSWORD);
    cr_assert_eq(HTTP("paired", "pw"), AUTHENTICATION_OK);
    cr_assert_eq(credentials_authenticate_key(credentials, BYTES("paired"), NULL, &who),
                 AUTHENTICATION_OK);
    cr_assert(bytes_is(who->login, "web"));
    cr_assert_eq(credentials_authenticate_key(credentials, BYTES(""), NULL, &who),
                 AUTHENTICATION_UNKNOWN_LOGIN);
}

Test(credentials, addresses_and_accounts_are_limited_when_listed)
{
    load("credentials:\n- {type: HTTP, systemId: a, password: p, accounts: [sales],\n"
         "   allowedIps: [192.0.2.0/24, 198.51.100.7]}\n");
    cr_assert_eq(HTTP("a", "p"), AUTHENTICATION_ADDRESS_REFUSED);
    cr_assert_eq(log_in(CREDENTIAL_HTTP, "a", "p", "192.0.2.200"), AUTHENTICATION_OK);
    cr_assert_eq(log_in(CREDENTIAL_HTTP, "a", "p", "198.51.100.7"), AUTHENTICATION_OK);
    cr_assert(credential_allows_account(who, BYTES("sales")));
    cr_assert_not(credential_allows_account(who, BYTES("billing")));
}

Test(credentials, incomplete_and_repeated_entries_are_warned_of)
{
    const char *report =
        load("credentials:\n- {type: SMPP, systemId: a, password: old}\n"
             "- {type: SMPP, systemId: a, password: new, product: x, description: y}\n"
             "- {type: SMPP, systemId: b, hunter2}\n");
    ASSERT_HAS(report, "warning c.yml:3: this credential replaces the one on line 2");
    ASSERT_HAS(report, "warning c.yml:3: the field product has no effect");
    ASSERT_HAS(report, "warning c.yml:4: this credential is left out");
    ASSERT_LACKS(report, "hunter2");
    cr_assert_eq(credentials_count(credentials, CREDENTIAL_SMPP), 1);
    cr_assert_eq(SMPP("a", "old"), AUTHENTICATION_WRONG_PASSWORD);
}

Test(credentials, an_alias_stands_for_its_anchor)
{
    load("office: &office [192.0.2.0/24]\ncredentials:\n- {type: HTTP, systemId: a, password: &p "
         "pw}\n"
         "- {type: HTTP, systemId: b, password: *p, allowedIps: *office, maxQueued: 7}\n");
    cr_assert_eq(HTTP("b", "pw"), AUTHENTICATION_ADDRESS_REFUSED);
    cr_assert_eq(log_in(CREDENTIAL_HTTP, "b", "pw", "192.0.2.200"), AUTHENTICATION_OK);
    cr_assert_eq(who->limits.most_queued, 7);
}

#define LOGIN "credentials:\n- type: HTTP\n  systemId: a\n  password: p\n"

Test(credentials, a_mistake_that_would_lift_a_restriction_is_an_error)
{
    const char *cases[][2] = {
        {LOGIN "  allowedIPs: [192.0.2.1]", "c.yml:5: the field allowedIPs has no effect"},
        {LOGIN "  allowed_ips: [192.0.2.1]", "did you mean allowedIps?"},
        {LOGIN "  sources: [192.0.2.1]", "the field sources"},
        {LOGIN "  rateLimit: 5", "the field rateLimit"},
        {LOGIN "  enabled: false", "the field enabled"},
        {LOGIN "  acounts: [sales]", "did you mean accounts?"},
        {LOGIN "  allowedIps:\n  # - 192.0.2.1", "allowedIps has an empty value"},
        {LOGIN "  allowedIps: ['']", "allowedIps has an empty value"},
        {LOGIN "  accounts: ''", "accounts has an empty value"},
        {LOGIN "allowedIps: [192.0.2.1]", "c.yml:5: allowedIps belongs to no credential"},
        {LOGIN "  systemId: b", "c.yml:5: systemId is given twice"},
        {LOGIN "  maxRate: 1\n- {type: HTTP, systemId: a, password: p}", "would be lost"},
        {"credentials:\n- {type: HTTP, apiKey: k, password:hunter2}", "after a colon"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *report = load(cases[i][0]);
        cr_assert_null(credentials, "%s", cases[i][0]);
        ASSERT_HAS(report, cases[i][1]);
        ASSERT_LACKS(report, "hunter2");
    }
    cr_assert_str_empty(load("accounts: &all []\n" LOGIN "  allowedIps: []\n  accounts: *all"));
}

Test(credentials, a_bad_file_is_refused_with_its_line)
{
    const char *cases[][2] = {
        {"", "c.yml:1: expected \"credentials:\""},
        {"credentials:\n  type: HTTP", "c.yml:2: expected \"credentials:\""},
        {"credentials:\n- type: HTTP: a", "c.yml:2: not valid YAML"},
        {"credentials:\n- a\x01", "c.yml:2: not valid YAML"},
        {"credentials: []\n---\ncredentials: []", "c.yml:3: \"credentials:\" is given twice"},
        {"a: &x 1\nb: &x 2", "c.yml:2: not valid YAML"},
        {"credentials:\n- type:\xC2\xA0HTTP\n  apiKey: k", "a no-break space"},
        {"credentials:\n- word", "c.yml:2: a credential must have fields"},
        {"credentials:\n- type: FTP", "c.yml:2: type is \"FTP\""},
        {"credentials:\n- systemId: a", "c.yml:2: this credential has no type"},
        {"credentials:\n- type: HTTP\n  password: [a]", "c.yml:3: password must be plain text"},
        {"credentials:\n- type: HTTP\n  allowedIps:\n  - host", "c.yml:4: allowedIps has \"host\""},
        {"credentials: []\ncredentials: []", "c.yml:2: \"credentials:\" is given twice"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "c.yml:1: the YAML is nested too deeply"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *report = load(cases[i][0]);
        cr_assert_null(credentials, "%s", cases[i][0]);
        ASSERT_HAS(report, cases[i][1]);
    }
}

#define DIGITS_32 "AAECAwQFBgcICQoLDA0ODxAREhMUFRYX" /* the bytes 0 to 23 */
#define SECRET "whsec_" DIGITS_32
#define WITH_SECRET(value) "credentials:\n- {type: HTTP, apiKey: k, callbackSecret: " value "}\n"

Test(credentials, a_callback_secret_is_one_key_or_a_list_of_them)
{
    load(WITH_SECRET("[" SECRET ", " SECRET "GA==, " SECRET DIGITS_32 "AAAAAAAAAAAAAAAAAAAAAA==]"));
    cr_assert_eq(HTTP("k", ""), AUTHENTICATION_OK);
    const struct bytes *keys = who->callback_keys.items;
    cr_assert(who->callback_keys.count == 3 && keys[0].size == 24 && keys[2].size == 64);
    cr_assert(keys[1].size == 25 && keys[1].data[1] == 1 && keys[1].data[24] == 24);
}

Test(credentials, a_bad_callback_secret_is_an_error_that_does_not_quote_it)
{
    static const char *const files[] = {
        WITH_SECRET(DIGITS_32),
        WITH_SECRET("''"),
        WITH_SECRET("{a: b}"),
        WITH_SECRET("whsec_"),
        WITH_SECRET("whsec_AAECAwQF"),
        WITH_SECRET(SECRET "GA"),
        WITH_SECRET(SECRET "G-_A"),
        WITH_SECRET(SECRET "G=AA"),
        WITH_SECRET(SECRET DIGITS_32 "AAAAAAAAAAAAAAAAAAAAAAA="),
        WITH_SECRET(SECRET DIGITS_32 DIGITS_32),
        WITH_SECRET("[" SECRET "," SECRET "," SECRET "," SECRET "," SECRET "]"),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *report = load(files[i]);
        cr_assert(credentials == NULL && strstr(report, "c.yml:2: callbackSecret"), "%zu", i);
        cr_assert_null(strstr(report, "AAEC"));
    }
}
