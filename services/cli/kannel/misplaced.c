#include "kannel/parts.h"
#include "syntax/restriction.h"

/* Each restriction that is imported, with the groups in which Kannel takes it. */
static const struct restriction {
    const char *name, *groups;
} restrictions[] = {
    {"user-deny-ip", "sendsms-user"},
    {"forced-smsc", "sendsms-user"},
    {"faked-sender", "sendsms-user"},
    {"max-messages", "sendsms-user"},
    {"white-list", "core, smsbox or sendsms-user"},
    {"black-list", "core, smsbox or sendsms-user"},
    {"white-list-regex", "core, smsbox or sendsms-user"},
    {"black-list-regex", "core, smsbox or sendsms-user"},
    {"white-list-sender", "core"},
    {"black-list-sender", "core"},
    {"white-list-receiver", "core"},
    {"black-list-receiver", "core"},
    {"white-list-sender-regex", "core"},
    {"black-list-sender-regex", "core"},
    {"white-list-receiver-regex", "core"},
    {"black-list-receiver-regex", "core"},
    {"allowed-prefix", "smsc or sendsms-user"},
    {"denied-prefix", "smsc or sendsms-user"},
    {"allowed-prefix-regex", "smsc or sendsms-user"},
    {"denied-prefix-regex", "smsc or sendsms-user"},
    {"allowed-smsc-id", "smsc"},
    {"denied-smsc-id", "smsc"},
    {"allowed-smsc-id-regex", "smsc"},
    {"denied-smsc-id-regex", "smsc"},
    {"throughput", "smsc"},
    {"use-ssl", "smsc"},
    {"sendsms-port-ssl", "smsbox"},
    {"sendsms-interface", "smsbox"},
};

static const char *const imported_groups[] = {"core", "smsbox", "smsc", "sendsms-user"};

static void check_setting(struct kannel_conf *conf, const struct kannel_group *group,
                          const struct kannel_setting *setting)
{
    const struct restriction *near = NULL;
    for (const struct restriction *known = restrictions;
         known < restrictions + COUNT_OF(restrictions); known++) {
        if (strcmp(setting->name, known->name) == 0) {
            if (strstr(known->groups, group->type) == NULL)
                problems_error(conf->problems, setting->place,
                               "%s would restrict nothing in the group %s; Kannel takes it in %s",
                               setting->name, group->type, known->groups);
            return;
        }
        if (near == NULL && name_is_near(setting->name, known->name))
            near = known;
    }
    if (near != NULL)
        problems_error(conf->problems, setting->place,
                       "Kannel has no setting %s, so it would restrict nothing; did you mean %s?",
                       setting->name, near->name);
}

void misplaced_check(struct kannel_conf *conf, const struct kannel_group *group)
{
    for (size_t i = 0; i < COUNT_OF(imported_groups); i++) {
        if (!name_is_near(group->type, imported_groups[i]))
            continue;
        EACH(setting, group->settings) {
            if (setting->fate == FATE_UNREAD)
                check_setting(conf, group, setting);
        }
        return;
    }
}
