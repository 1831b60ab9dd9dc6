#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "cli/commands.h"
#include "config/data_directory.h"

#include <stdio.h>
#include <sys/stat.h>

enum {
    HTTP_PASSWORD_LENGTH = 24,
    SMPP_PASSWORD_LENGTH = 8, /* the most that SMPP 3.4 allows */
};

static void append_password(struct buffer *out, size_t length)
{
    /* Nothing here needs an escape in a URL, a shell or quoted YAML. */
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    for (size_t i = 0; i < length; i++) {
        uint64_t draw;
        random_secret(&draw, sizeof(draw));
        buffer_append_u8(out, (uint8_t)alphabet[draw % (sizeof(alphabet) - 1)]);
    }
}

static bool compose_properties(struct buffer *out, struct error *error)
{
    buffer_append_string(
        out, "# Settings. An environment variable overrides any key: write the key in upper case,\n"
             "# with _ for . and -. After a change, run `sendium check`.\n"
             "\n"
             "# Where each stage of a message is kept: file, postgresql or memory.\n"
             "# In memory, nothing survives a restart.\n"
             "sendium.sms.pending.backend=file\n"
             "sendium.sms.router-queue.backend=file\n"
             "sendium.sms.routed-work.backend=file\n"
             "\n"
             "# The data directory. To move it, stop the gateway, move it and change this path.\n");
    if (!data_directory_compose(out, error))
        return false;
    buffer_append_string(
        out, "\n"
             "# The HTTP API. 0.0.0.0 opens it to other machines.\n"
             "sendium.http.host=127.0.0.1\n"
             "sendium.http.port=8080\n"
             "\n"
             "# The SMPP server for your own clients.\n"
             "outSms.instance.smpp.enable=true\n"
             "outSms.instance.smpp.type=smppserver\n"
             "outSms.instance.smpp.srv.host=127.0.0.1\n"
             "outSms.instance.smpp.srv.port=27777\n"
             "\n"
             "# A provider named upstream. This address is that of `sendium simulator`; replace\n"
             "# it and the login with your provider's.\n"
             "outSms.instance.upstream.enable=true\n"
             "outSms.instance.upstream.type=smppclient\n"
             "outSms.instance.upstream.host=127.0.0.1\n"
             "outSms.instance.upstream.port=2775\n"
             "outSms.instance.upstream.username=sendium\n"
             "outSms.instance.upstream.password=");
    append_password(out, SMPP_PASSWORD_LENGTH);
    buffer_append_string(out, "\n"
                              "# The most submissions that may await a response.\n"
                              "outSms.instance.upstream.windowSize=100\n"
                              "# The most messages a second; 0 is no limit.\n"
                              "outSms.instance.upstream.tps=0\n");
    return true;
}

static bool compose_credentials(struct buffer *out, struct error *error)
{
    (void)error;
    buffer_append_string(
        out, "# Who may send. A change takes effect without a restart. To tie a login to some\n"
             "# addresses, give it a line such as: allowedIps: [192.0.2.0/24]\n"
             "credentials:\n"
             "  - type: HTTP\n"
             "    systemId: web\n"
             "    password: \"");
    append_password(out, HTTP_PASSWORD_LENGTH);
    buffer_append_string(out, "\"\n"
                              "  - type: SMPP\n"
                              "    systemId: esme\n"
                              "    password: \"");
    append_password(out, SMPP_PASSWORD_LENGTH);
    buffer_append_string(out, "\"\n");
    return true;
}

static bool compose_routes(struct buffer *out, struct error *error)
{
    (void)error;
    buffer_append_string(
        out, "# Where messages go. A change takes effect without a restart.\n"
             "#\n"
             "# A rule is target:attribute:operator:value, and the first that matches decides.\n"
             "# A target is a provider or another [table]. With + before it, a provider takes a\n"
             "# copy and the search goes on. For example:\n"
             "#\n"
             "#   +archive::default:\n"
             "#   greece:to:startsWith:30\n"
             "#   premium:from~~priority:equals~~==:Bank~~3\n"
             "\n"
             "[default]\n"
             "upstream::default:\n");
    return true;
}

static const struct template
{
    const char *name;
    bool (*compose)(struct buffer * out, struct error * error);
}
templates[] = {
    {"smsg.properties", compose_properties},
    {"credentials.yml", compose_credentials},
    {"routingTable.conf", compose_routes},
};

static bool write_if_absent(const char *directory, const struct template *template,
                            struct error *error)
{
    char *path = string_format("%s/%s", directory, template->name);
    struct buffer content = {0};
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    bool done = exists || (template->compose(&content, error) &&
                           file_replace(path, buffer_bytes(&content), error));
    if (done)
        printf(exists ? "kept  %s, which exists\n" : "wrote %s\n", path);
    buffer_free(&content);
    free(path);
    return done;
}

static enum exit_status init(const struct invocation *invocation)
{
    struct error error;
    if (!directory_create(invocation->directory, &error))
        return command_fail(invocation, &error);
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        if (!write_if_absent(invocation->directory, &templates[i], &error))
            return command_fail(invocation, &error);
    }
    return EXIT_DONE;
}

const struct command init_command = {
    .name = "init",
    .summary = "Write a configuration with random passwords, keeping any file that exists",
    .run = init,
};
