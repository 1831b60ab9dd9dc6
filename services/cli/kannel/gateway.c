#include "config/data_directory.h"
#include "kannel/parts.h"

#include <ctype.h>

enum {
    SECONDS_MOST = 7 * 24 * 3600,
};

static void import_storage(struct draft *draft)
{
    draft_set(draft, NULL, "sendium.sms.pending.backend", "file");
    draft_set(draft, NULL, "sendium.sms.router-queue.backend", "file");
    draft_set(draft, NULL, "sendium.sms.routed-work.backend", "file");
    struct error error;
    if (!data_directory_compose(&draft->imported->files[IMPORTED_PROPERTIES], &error))
        problems_error(draft->conf->problems, (struct place){.file = "."}, "%s", error.text);

    struct kannel_setting *limit = setting_take(draft->core, "sms-outgoing-queue-limit");
    int64_t capacity = setting_number(draft->conf, limit, -1, INT32_MAX, -1);
    if (capacity > 0)
        draft_set_number(draft, NULL, "sendium.sms.pending.capacity", capacity);
    else
        setting_remark(draft->conf, limit, FATE_DROPPED,
                       "sendium.sms.pending.capacity always bounds the queue");
}

static void import_https(struct draft *draft)
{
    struct kannel_setting *secure = setting_take(draft->smsbox, "sendsms-port-ssl");
    if (!setting_is_true(draft->conf, secure))
        return;
    struct kannel_setting *certificate = setting_take(draft->core, "ssl-server-cert-file");
    struct kannel_setting *key = setting_take(draft->core, "ssl-server-key-file");
    if (certificate == NULL || key == NULL || *certificate->value == '\0' || *key->value == '\0') {
        problems_error(draft->conf->problems, secure->place,
                       "sendsms-port-ssl needs ssl-server-cert-file and ssl-server-key-file in "
                       "the core group");
        return;
    }
    draft_set(draft, NULL, "sendium.http.tls.cert", certificate->value);
    draft_set(draft, NULL, "sendium.http.tls.key", key->value);
}

static void import_listener(struct draft *draft)
{
    struct kannel_setting *port = setting_take(draft->smsbox, "sendsms-port");
    if (port == NULL) {
        EACH_GROUP(user, draft->conf, "sendsms-user")
            setting_remark(draft->conf, setting_take(user, "group"), FATE_CHANGED,
                           "no smsbox has a sendsms-port; here the login can send on "
                           "127.0.0.1:8080");
        return;
    }
    struct kannel_setting *interface = setting_take(draft->smsbox, "sendsms-interface");
    bool everywhere = interface == NULL || strcmp(interface->value, "*") == 0;
    draft_set(draft, NULL, "sendium.http.host", everywhere ? "0.0.0.0" : interface->value);
    draft_set_number(draft, NULL, "sendium.http.port",
                     setting_number(draft->conf, port, 1, UINT16_MAX, 1));
    import_https(draft);

    struct kannel_setting *path = setting_take(draft->smsbox, "sendsms-url");
    if (path != NULL && strcmp(path->value, "/cgi-bin/sendsms") != 0)
        setting_remark(draft->conf, path, FATE_DROPPED, "the path is always /cgi-bin/sendsms");
}

static void import_seconds(struct draft *draft, const char *name, const char *key)
{
    int64_t seconds =
        setting_number(draft->conf, setting_take(draft->core, name), 0, SECONDS_MOST, 0);
    if (seconds > 0)
        draft_set_number(draft, NULL, key, seconds * 1000);
}

static bool is_tlv_name(const char *name)
{
    for (const char *at = name; *at != '\0'; at++)
        if (!isgraph((uint8_t)*at) || strchr(",:", *at) != NULL)
            return false;
    return *name != '\0';
}

/* As an item of sendium.http.tlvs, or NULL. */
static const char *import_tlv(struct draft *draft, struct kannel_group *group)
{
    struct kannel_conf *conf = draft->conf;
    if (setting_take(group, "smsc-id") != NULL) {
        group_leave_out(group, FATE_DROPPED,
                        "the TLV is left out, as one in sendium.http.tlvs goes to any provider");
        return NULL;
    }
    struct kannel_setting *name = setting_require(conf, group, "name");
    struct kannel_setting *type = setting_require(conf, group, "type");
    struct kannel_setting *length = setting_require(conf, group, "length");
    int64_t tag = setting_number(conf, setting_require(conf, group, "tag"), 1, UINT16_MAX, 1);
    int64_t size = setting_number(conf, length, 0, UINT16_MAX, 1);
    if (name == NULL || type == NULL)
        return NULL;

    const char *form = NULL;
    if (strcasecmp(type->value, "integer") == 0 && (size == 1 || size == 2 || size == 4))
        form = arena_format(draft->arena, "integer:%d", (int)size);
    else if (strcasecmp(type->value, "octetstring") == 0)
        form = "octetstring";
    else if (strcasecmp(type->value, "nulterminated") == 0)
        form = "nulterminated";
    if (form == NULL || !is_tlv_name(name->value)) {
        group_leave_out(group, FATE_DROPPED,
                        "sendium.http.tlvs takes a name without commas, colons and blanks, for a "
                        "string or an integer of 1, 2 or 4 octets");
        return NULL;
    }
    if (strchr(form, ':') == NULL)
        setting_remark(conf, length, FATE_DROPPED, "a string TLV may have any length");
    return arena_format(draft->arena, "%s:0x%04X:%s", name->value, (unsigned)tag, form);
}

static void import_tlvs(struct draft *draft)
{
    struct buffer list = {0};
    EACH_GROUP(group, draft->conf, "smpp-tlv") {
        const char *item = import_tlv(draft, group);
        if (item != NULL)
            buffer_format(&list, "%s%s", list.size > 0 ? ", " : "", item);
    }
    if (list.size > 0)
        draft_set(draft, NULL, "sendium.http.tlvs", buffer_string(&list));
    buffer_free(&list);
}

void gateway_import(struct draft *draft)
{
    buffer_append_string(
        &draft->imported->files[IMPORTED_PROPERTIES],
        "# Settings, imported from Kannel. After a change, run `sendium check`.\n");
    import_storage(draft);
    import_listener(draft);
    import_tlvs(draft);
    struct kannel_setting *authorities = setting_take(draft->core, "ssl-trusted-ca-file");
    if (authorities != NULL) {
        draft_set(draft, NULL, "sendium.callbacks.tls.ca", authorities->value);
        draft_set(draft, NULL, "outSms.default.ssl.ca", authorities->value);
    }
    import_seconds(draft, "sms-resend-freq", "outSms.default.retry.first");
    import_seconds(draft, "sms-resend-freq", "outSms.default.retry.longest");
    import_seconds(draft, "sms-combine-concatenated-mo-timeout",
                   "outSms.default.reassembling.timeoutMillis");
}
