#include "support.h"

#include "base/clock.h"
#include "base/file.h"
#include "config/config.h"

#include <unistd.h>

static struct problems problems;
static struct config *config;

static void clear_environment(void)
{
    clearenv();
}

TestSuite(settings, .init = clear_environment);
TestSuite(instances, .init = clear_environment);

static const char *load(const char *text)
{
    problems_free(&problems);
    config_free(config);
    config = config_parse(bytes_of(text), &problems);
    return report_of(&problems);
}

static void load_cleanly(const char *text)
{
    const char *report = load(text);
    cr_assert_str_empty(report, "%s", report);
}

Test(settings, an_empty_file_gives_the_defaults)
{
    cr_assert_eq(chdir("/tmp"), 0);
    load_cleanly("");
    const struct settings *settings = &config->settings;
    cr_assert_str_eq(settings->profile.name, "memory/memory/memory");
    cr_assert_str_eq(settings->storage.path, "/tmp/data");
    cr_assert_str_eq(settings->rpc.url, "ipc:///tmp/data/rpc.sock");
    cr_assert_str_eq(config->paths.routing, "conf/routingTable.conf");
    cr_assert(settings->http.port == 8080 && settings->admin.dispatcher_port == 9464);
    cr_assert(settings->sms.pending_capacity == 1000000 && settings->dlr.capacity == 1000000);
    cr_assert(settings->dlr.retention == 7 * DAY && settings->log.level == LOG_LEVEL_INFO);
    cr_assert(settings->callbacks.deny.count > 0 && !settings->callbacks.deny_is_written);
}

Test(settings, the_environment_beats_the_file)
{
    setenv("SENDIUM_SMS_ROUTER_QUEUE_CAPACITY", "5", 1);
    setenv("SMSG_ROUTING_FILE_PATH", "elsewhere.conf", 1);
    load_cleanly(
        "sendium.sms.router-queue.capacity=7\nsendium.http.port=0\nsendium.callbacks.deny=");
    cr_assert_eq(config->settings.sms.router_queue_capacity, 5);
    cr_assert_eq(config->settings.http.port, 0);
    cr_assert_eq(config->settings.callbacks.deny.count, 0);
    cr_assert_str_eq(config->paths.routing, "elsewhere.conf");

    setenv("SENDIUM_HTTP_PORT", "web", 1);
    setenv("SENDIUM_HTTP_HSOT", "::", 1);
    const char *report = load("");
    ASSERT_HAS(report, "error $SENDIUM_HTTP_PORT: sendium.http.port is \"web\"");
    ASSERT_HAS(report, "did you mean SENDIUM_HTTP_HOST?");
}

Test(settings, a_secret_can_come_from_a_file)
{
    char path[] = "/tmp/sendium-secret-XXXXXX";
    struct error error;
    close(mkstemp(path));
    cr_assert(file_replace(path, BYTES("s3cret\r\n"), &error));
    setenv("SENDIUM_RPC_TOKEN_FILE", path, 1);
    load_cleanly("sendium.rpc.token=old");
    cr_assert_str_eq(config->settings.rpc.token, "s3cret");
    unlink(path);
    const char *report = load("");
    ASSERT_HAS(report, "sendium.rpc.token.file: cannot read");
}

Test(settings, every_error_is_listed_with_its_line_and_cause)
{
    const char *lines[][2] = {
        {"sendium.htp.port=1", "unknown key sendium.htp.port; did you mean sendium.http.port?"},
        {"sendum.dlr.timeout=1h",
         "unknown key sendum.dlr.timeout; did you mean sendium.dlr.timeout?"},
        {"sendium.http.port=65536",
         "sendium.http.port is \"65536\": expected a whole number from 0 to 65535"},
        {"sendium.sms.max-age=72", "sendium.sms.max-age is \"72\": expected a duration"},
        {"sendium.dlr.capacity=0",
         "sendium.dlr.capacity is \"0\": expected a whole number, at least 1"},
        {"sendium.log.format=xml", "sendium.log.format is \"xml\": expected one of text, json"},
        {"sendium.callbacks.deny=::/200",
         "sendium.callbacks.deny is \"::/200\": expected addresses"},
        {"sendium.sms.routed-work.backend=", "the storage profile memory/memory/ is not supported"},
        {"sendium.rpc.url=tcp://127.0.0.1:1",
         "sendium.rpc.url is on the network, so sendium.rpc.token"},
        {"sendium.http.tls.key=k.pem",
         "sendium.http.tls.key is set, so sendium.http.tls.cert must"},
        {"sendium.dispatcher.providers=nobody", "sendium.dispatcher.providers names nobody"},
    };
    struct arena arena = {0};
    const char *file = "";
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        file = arena_format(&arena, "%s%s\n", file, lines[i][0]);
    const char *report = load(file);
    cr_assert_null(config);
    cr_assert_eq(problems.error_count, COUNT_OF(lines), "%s", report);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        ASSERT_HAS(report,
                   arena_format(&arena, "error conf/smsg.properties:%zu: %s", i + 1, lines[i][1]));
    arena_free(&arena);
}

Test(settings, a_jdbc_url_that_cannot_be_translated_names_our_keys)
{
    setenv("SENDIUM_DLR_POSTGRESQL_JDBC_URL", "jdbc:postgresql://db/x?sslfactory=Custom", 1);
    const char *report = load("");
    ASSERT_HAS(report, "cannot be translated; set sendium.storage.postgresql.url");
}

Test(settings, inspection_goes_on_without_the_file_and_translates_a_jdbc_url)
{
    setenv("SENDIUM_DLR_POSTGRESQL_JDBC_URL", "jdbc:postgresql://db:5432/x?sslmode=require", 1);
    setenv("SENDIUM_DLR_POSTGRESQL_USERNAME", "a&b", 1);
    config = config_inspect("absent", &problems);
    ASSERT_HAS(report_of(&problems), "absent/smsg.properties: no such file");
    cr_assert_str_eq(config->settings.requested_profile.receipts, "postgresql");
    cr_assert_str_eq(config->settings.storage.postgresql.url,
                     "postgresql://db:5432/x?sslmode=require&user=%61%26%62");
}

#define OUT "outSms.instance.out."
#define PROVIDER OUT "enable=true\n" OUT "type=smppclient\n"

Test(instances, a_key_comes_from_the_environment_the_instance_the_shared_default_or_ours)
{
    setenv("OUTSMS_INSTANCE_OUT_PASSWORD", "upper", 1);
    setenv(OUT "host", "dotted", 1);
    load_cleanly(PROVIDER OUT "password=file\n" OUT "windowSize=5\n" OUT "esm.class=\n"
                              "outSms.default.windowSize=7\noutSms.default.tps=2.5\n" OUT
                              "status.fail=11, 0x45\n" OUT "extra.hosts=a:1,[::1]:2\n"
                              "outSms.instance.in.enable=TRUE\noutSms.instance.in.type=smppserver\n"
                              "outSms.instance.in.srv.maxInactivityTime=2\n");
    const struct provider_settings *out = &instance_find(config->instances, BYTES("out"))->provider;
    cr_assert_str_eq(out->password, "upper");
    cr_assert_str_eq(out->host, "dotted");
    cr_assert_str_eq(out->id_group, "out");
    cr_assert(out->window == 5 && out->tps == 2.5 && out->esm_class == 3 && out->port == 27777);
    cr_assert(integer_list_contains(out->fail_statuses, 0x45) && out->fail_statuses.count == 2);
    cr_assert_str_eq(out->extra_hosts.items[1].host, "::1");
    const char *latin = "";
    EACH(pair, out->charsets)
        latin = strcmp(pair->key, "3") == 0 ? pair->value : latin;
    cr_assert_str_eq(latin, "ISO-8859-1");

    const struct instance *in = instance_find(config->instances, BYTES("smppserver.in"));
    cr_assert(in->enabled && in->server.inactivity_timeout == 2 * MINUTE);
    cr_assert_null(instance_find(config->instances, BYTES("smppclient.in")));
}

Test(instances, a_key_that_we_do_not_act_on_gets_one_warning)
{
    const char *report = load(PROVIDER OUT "threadCount=4\n" OUT "pasword=hunter2\n"
                                           "outSms.routing.debug=true\nhunter2\n");
    cr_assert_not_null(config);
    cr_assert_eq(problems.warning_count, 4, "%s", report);
    ASSERT_HAS(report, ":3: " OUT "threadCount has no effect");
    ASSERT_HAS(report, "did you mean password?");
    ASSERT_HAS(report, ":5: outSms.routing.debug has no effect");
    ASSERT_LACKS(report, "hunter2");
}

Test(instances, what_cannot_be_honoured_is_an_error)
{
    const char *cases[][2] = {
        {OUT "enable=true\n" OUT "type=smppserver\n" OUT "srv.tls.enabled=true",
         ":3: " OUT "srv.tls.enabled: "},
        {OUT "enable=true\n" OUT "type=smppserver\n" OUT "charset.latin1=latin99",
         ":3: " OUT "charset.latin1: expected a charset"},
        {PROVIDER OUT "port=27x", ":3: " OUT "port is \"27x\""},
        {PROVIDER OUT "request.resends=none", ":3: " OUT "request.resends is \"none\""},
        {OUT "enable=true\n" OUT "type=smppserver\n" OUT "srv.tls.enabled=yes",
         ":3: " OUT "srv.tls.enabled is \"yes\""},
        {OUT "enable=true\n" OUT "type=smpp", ":2: " OUT "type is \"smpp\"; expected one of"},
        {OUT "enable=\"true\"\n" OUT "type=\"pool\"", ":2: " OUT "type is \"\"pool\"\""},
        {OUT "enable=true", ":1: " OUT "type is missing"},
        {OUT "enable=true\n" OUT "type=smppserver\n" OUT "ptrn.valid.receiver=[",
         "a regular expression"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *report = load(cases[i][0]);
        cr_assert_null(config, "%s", cases[i][0]);
        ASSERT_HAS(report, cases[i][1]);
    }
}

Test(instances, a_bad_url_is_not_repeated_as_it_may_hold_a_password)
{
    const char *report = load(PROVIDER OUT "forward.mo.url=htp://me:hunter2@example.net/");
    ASSERT_HAS(report, "forward.mo.url: expected an http");
    ASSERT_LACKS(report, "hunter2");
}

Test(instances, a_boolean_that_is_not_true_is_false_as_in_sendium_but_not_silently)
{
    const char *report = load(PROVIDER OUT "ccat.8bit=yes");
    ASSERT_HAS(report, "warning conf/smsg.properties:3: " OUT "ccat.8bit");
    cr_assert_not(config->instances.items[0].provider.short_reference);
}

Test(instances, a_bad_number_gives_the_default_as_in_sendium_but_not_silently)
{
    const char *report = load(PROVIDER OUT "esm.class=1O\n" OUT "request.tout=-1\n" OUT
                                           "maxRetries=few\n" OUT "msg.id.type=hex");
    cr_assert_not_null(config, "%s", report);
    cr_assert_eq(problems.warning_count, 4, "%s", report);
    ASSERT_HAS(report, ":3: " OUT "esm.class: expected a whole number from 0 to 255, so the "
                       "default applies");
    cr_assert_eq(config->instances.items[0].provider.esm_class, 3);
    cr_assert_eq(config->instances.items[0].provider.request_timeout, 30 * SECOND);
}

Test(instances, an_account_with_a_bad_number_keeps_the_servers_limit)
{
    const char *report = load(OUT "enable=true\n" OUT "type=smppserver\n" OUT
                                  "conf.maxPending.default=7\n" OUT "conf.maxPending.bank=many");
    cr_assert_not_null(config, "%s", report);
    ASSERT_HAS(report, ":4: " OUT "conf.maxPending.bank: expected");
    cr_assert_eq(config->instances.items[0].server.accounts.items[0].window, 7);
}

Test(instances, the_fingerprint_changes_only_with_the_instances_own_settings)
{
    load_cleanly(PROVIDER OUT "port=1");
    uint64_t first = config->instances.items[0].fingerprint;
    load_cleanly("# moved\nsendium.http.port=1\n" OUT "port = 1\n" PROVIDER);
    cr_assert_eq(config->instances.items[0].fingerprint, first);
    load_cleanly(PROVIDER OUT "port=2");
    cr_assert_neq(config->instances.items[0].fingerprint, first);
}

Test(instances, the_environment_can_create_one_and_a_variable_that_does_nothing_is_named)
{
    setenv("OUTSMS_INSTANCE_NEW_ONE_TYPE", "smppclient", true);
    setenv("OUTSMS_INSTANCE_NEW_ONE_ENABLE", "true", true);
    setenv("OUTSMS_INSTANCE_NEW_ONE_MSG_ID_TYPE", "1", true);
    setenv("outSms.instance.Dotted.type", "reject", true);
    setenv("outSms.instance.Dotted.enable", "true", true);
    setenv("OUTSMS_INSTANCE_IN_FILE_TYPE", "reject", true);
    load_cleanly("outSms.instance.in-File.enable=true");
    cr_assert_eq(config->instances.count, 3);
    cr_assert_not_null(instance_find(config->instances, BYTES("reject.Dotted")));
    cr_assert_not_null(instance_find(config->instances, BYTES("reject.in-File")));
    cr_assert_eq(instance_find(config->instances, BYTES("new_one"))->provider.id_type, 1);

    setenv("OUTSMS_INSTANCE_OTHER_TYPE", "smpclient", true);
    const char *report = load("");
    ASSERT_HAS(report, "warning $OUTSMS_INSTANCE_OTHER_TYPE: this variable has no effect");
}

#define SERVER OUT "enable=true\n" OUT "type=smppserver\n"
#define FILTER OUT "enable=true\n" OUT "type=reject\n"

Test(instances, a_mistake_that_would_let_more_pass_is_an_error)
{
    const char *cases[][2] = {
        {PROVIDER OUT "tps=1O", "tps is \"1O\""},
        {PROVIDER OUT "windowSize=1O", "windowSize is \"1O\""},
        {PROVIDER OUT "pause=yes", "expected true or false"},
        {PROVIDER "outSms.pause=yes", "expected true or false"},
        {PROVIDER "outSms.default.suspend=1", "expected true or false"},
        {PROVIDER OUT "tsp=10", "did you mean tps?"},
        {PROVIDER OUT "tls.enabled=true", "more would pass"},
        {PROVIDER OUT "enabled=false", "did you mean enable?"},
        {PROVIDER OUT "ssl.ca=ca.pem", "but not " OUT "ssl;"},
        {PROVIDER OUT "filters.beforeInsertMessage=spam", "more would pass"},
        {PROVIDER OUT "password=secret\\\n" OUT "ssl=true", ":4: this setting would be lost"},
        {PROVIDER "outSms.default.TPS=10", "did you mean tps?"},
        {PROVIDER "outSms.instance.otu.ssl=true", "otu.type is missing"},
        {PROVIDER "outsms.instance.out.ssl=true", "more would pass"},
        {SERVER OUT "host=127.0.0.1", "more would pass"},
        {SERVER OUT "conf.maxRate=10", "more would pass"},
        {SERVER OUT "conf.maxRate.bank=ten", "maxRate.bank is \"ten\""},
        {SERVER OUT "srv.maxConnectionsPerIP=4 # each", "expected a whole number"},
        {SERVER OUT "srv.proxy.trustd=192.0.2.1", "did you mean srv.proxy.trusted?"},
        {FILTER OUT "body.match=spam", "more would pass"},
        {FILTER OUT "to.match=44.*\n" OUT "to.match=30.*", "is also set on line 3"},
        {FILTER OUT "to.match=449\\d+", "would lose a backslash"},
        {"quarkus.http.ssl.certificate.files=cert.pem", "give PEM files to sendium.http.tls"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *report = load(cases[i][0]);
        cr_assert_null(config, "%s", cases[i][0]);
        ASSERT_HAS(report, cases[i][1]);
    }
    setenv("OUTSMS_INSTANCE_OTU_SSL", "true", true);
    ASSERT_HAS(load(PROVIDER), "error $OUTSMS_INSTANCE_OTU_SSL");
}

Test(instances, those_mistakes_only_warn_in_one_that_is_switched_off)
{
    const char *report = load(OUT "enable=false\n" OUT "type=smppclient\n" OUT "tps=1O\n" OUT
                                  "tls=true\n" OUT "pause=yes");
    cr_assert(config != NULL && problems.warning_count == 3, "%s", report);
}
