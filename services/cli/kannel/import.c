#include "kannel/import.h"

#include "accounts/credentials.h"
#include "config/config.h"
#include "kannel/parts.h"
#include "routing/routing.h"
#include "syntax/text_file.h"

#include <fnmatch.h>

/* Why a setting that no step takes is dropped. The first row whose two patterns match counts. */
static const struct reason {
    const char *group, *name, *why;
} reasons[] = {
    {"@(wapbox|wtls|ppg|wap-*|radius-*|ota-*)", "*", "WAP and OTA are not offered"},
    {"@(sms-service|smsbox-route)", "*",
     "there are no keyword services, and inbound messages wait until their provider has "
     "a forward.mo.url"},
    {"@(*-connection|dlr-db|store-db)", "*",
     "Kannel's databases are not used; sendium.storage.* says where ours is"},
    {"modems", "*", "modems are not offered"},
    {"!(core|smsbox|smsc|sendsms-user|smpp-tlv)", "*", "there is nothing like this group"},
    {"*", "@(log-*|syslog-*|access-log*)",
     "logs go to standard error, as sendium.log.* says, and `sendium export` lists messages"},
    {"core", "@(admin-*|status-password)",
     "commands operate the gateway, and sendium.admin.host serves health and metrics"},
    {"core", "@(wapbox-*|wdp-*|udp-*)", "WAP is not offered"},
    {"@(core|smsbox)", "@(smsbox-*|box-*|bearerbox-*)",
     "there are no boxes; our services find each other by sendium.rpc.url"},
    {"core", "@(store-*|dlr-*)",
     "messages and receipts are kept in the data directory, and Kannel's are not read"},
    {"core", "http-proxy-*", "no setting names a proxy for callbacks"},
    {"core", "sms-resend-retry", "a passing failure is retried until the message expires"},
    {"*", "ssl-client-cert*", "no client certificate is presented"},
    {"*", "@(global|default)-sender", "a request without a from is refused"},
    {"smsbox", "sendsms-chars", "a recipient may always have digits, dashes and a leading +"},
    {"smsbox", "@(http-*|max-pending-requests)", "sendium.callbacks.* governs callbacks"},
    {"smsbox", "@(reply-*|mo-recode)", "there are no keyword services"},
    {"sendsms-user", "dlr-url", "each request must give its own dlr-url"},
    {"sendsms-user", "@(header|footer|split-*)", "texts are sent as they come"},
    {"sendsms-user", "*-prefix-regex", "Kannel 1.4.5 does not apply it to a sendsms user either"},
    {"smsc", "preferred-*-regex",
     "expressions are not made into routes, so the link has no preference by it"},
    {"smsc", "reroute*", "inbound messages are not routed; forward.mo.url posts them"},
    {"smsc", "@(allowed|denied|preferred|unified)-*", "no rule sends to this link"},
    {"smsc", "@(connection-timeout|wait-ack-expire)",
     "request.tout and request.resends govern a silent provider"},
    {"smsc", "validityperiod", "only a request's own validity is passed to the provider"},
    {"*", "*", "there is no such setting here"},
};

static const char *reason_for(const char *group, const char *name)
{
    const struct reason *reason = reasons;
    while (fnmatch(reason->group, group, FNM_EXTMATCH) != 0 ||
           fnmatch(reason->name, name, FNM_EXTMATCH) != 0)
        reason++;
    return reason->why;
}

static void settle_the_rest(struct kannel_conf *conf, struct kannel_group *group)
{
    misplaced_check(conf, group);
    bool is_used = false;
    EACH(setting, group->settings)
        is_used = is_used || setting->fate != FATE_UNREAD;
    if (is_used || strcmp(group->type, "core") == 0 || strcmp(group->type, "smsbox") == 0)
        setting_take(group, "group");
    EACH(setting, group->settings) {
        if (setting->fate == FATE_UNREAD)
            setting_remark(conf, setting, FATE_DROPPED, "%s",
                           reason_for(group->type, setting->name));
        else if (setting->recoded && setting->fate != FATE_DROPPED)
            setting_remark(conf, setting, FATE_CHANGED,
                           "the file is not UTF-8 and ours are, so the value has other bytes");
    }
}

/* The first group of the type that has the setting, or else the first. The others are left out. */
static struct kannel_group *choose_group(struct kannel_conf *conf, const char *type,
                                         const char *wanted, const char *why)
{
    struct kannel_group *first = NULL, *chosen = NULL;
    EACH_GROUP(group, conf, type) {
        first = first ? first : group;
        if (chosen == NULL && setting_take(group, wanted) != NULL)
            chosen = group;
    }
    chosen = chosen ? chosen : first;
    EACH_GROUP(group, conf, type) {
        if (group != chosen)
            group_leave_out(group, FATE_DROPPED, why);
    }
    return chosen ? chosen : ARENA_NEW(&conf->arena, struct kannel_group, 1);
}

/* Loads the files as the services will. */
static void verify(const struct imported *imported, struct problems *problems)
{
    struct problems found = {0};
    const struct buffer *files = imported->files;
    for (enum imported_file file = 0; file < IMPORTED_FILE_COUNT; file++)
        if (files[file].size > TEXT_FILE_LARGEST)
            problems_error(&found, (struct place){imported_file_name(file), 0},
                           "it is larger than %d bytes", TEXT_FILE_LARGEST);
    struct config *config =
        found.error_count ? NULL : config_parse(buffer_bytes(&files[IMPORTED_PROPERTIES]), &found);
    if (config != NULL) {
        credentials_free(credentials_parse(imported_file_name(IMPORTED_CREDENTIALS),
                                           buffer_bytes(&files[IMPORTED_CREDENTIALS]), &found));
        routing_free(routing_parse(imported_file_name(IMPORTED_ROUTES),
                                   buffer_bytes(&files[IMPORTED_ROUTES]), config->instances,
                                   &found));
    }
    EACH(problem, found.list)
        if (problem->is_error)
            problems_error(problems, problem->place, "the imported file would not load: %s",
                           problem->cause);
    config_free(config);
    problems_free(&found);
}

bool kannel_import(struct kannel_conf *conf, struct imported *imported)
{
    *imported = (struct imported){0};
    struct draft draft = {
        .conf = conf,
        .arena = &conf->arena,
        .imported = imported,
        .core = choose_group(conf, "core", "group", "only the first core group is imported"),
        .smsbox = choose_group(conf, "smsbox", "sendsms-port",
                               "there is one HTTP port, which another smsbox group has given"),
    };
    draft_name(&draft, "default");
    gateway_import(&draft);
    providers_import(&draft);
    logins_import(&draft);
    filters_import(&draft);
    routes_import(&draft);
    dictionary_free(&draft.names);
    dictionary_free(&draft.pools);

    EACH(group, conf->groups)
        settle_the_rest(conf, group);
    if (conf->problems->error_count == 0)
        verify(imported, conf->problems);
    return conf->problems->error_count == 0;
}

void imported_free(struct imported *imported)
{
    for (enum imported_file file = 0; file < IMPORTED_FILE_COUNT; file++)
        buffer_free(&imported->files[file]);
}

const char *imported_file_name(enum imported_file file)
{
    static const char *const names[] = {"smsg.properties", "credentials.yml", "routingTable.conf"};
    return names[file];
}

const char *kannel_fate_name(enum kannel_fate fate)
{
    static const char *const names[] = {"unread", "carried", "dropped", "changed", "blocked"};
    return names[fate];
}
