#include "base/utf8.h"
#include "kannel/addresses.h"
#include "kannel/parts.h"

static void write_field(struct buffer *out, const char *name, const char *value)
{
    struct bytes rest = bytes_of(value);
    buffer_format(out, "    %s: \"", name);
    for (uint32_t character; utf8_next(&rest, &character);) {
        if (character < ' ' || character > '~')
            buffer_format(out, "\\U%08X", character);
        else
            buffer_format(out, "%s%c", strchr("\\\"", (int)character) ? "\\" : "", (int)character);
    }
    buffer_append_string(out, "\"\n");
}

/* Why the login cannot be let in, or NULL. No ranges mean any address. */
static const char *read_addresses(struct draft *draft, struct kannel_group *group,
                                  struct string_list *ranges)
{
    struct kannel_setting *allow = setting_take(group, "user-allow-ip");
    struct kannel_setting *deny = setting_take(group, "user-deny-ip");
    if (deny == NULL || *deny->value == '\0') {
        if (allow != NULL && *allow->value != '\0')
            setting_remark(draft->conf, allow, FATE_DROPPED,
                           "without user-deny-ip Kannel admits every address, and so does this "
                           "login; set its allowedIps to change that");
        return NULL;
    }
    if (!addresses_admitted(draft, allow, deny, ranges))
        return "the login is left out, as its addresses make too many ranges for allowedIps";
    return ranges->count == 0 ? "the login is left out, as it is denied every address" : NULL;
}

/* Why the login cannot be let in, or NULL. */
static const char *read_lengths(struct draft *draft, struct kannel_group *group)
{
    struct kannel_setting *concatenation = setting_take(group, "concatenation");
    if (!setting_is_true(draft->conf, concatenation))
        setting_remark(draft->conf, concatenation, FATE_DROPPED,
                       "the parts of a long text are always joined");
    struct kannel_setting *most = setting_take(group, "max-messages");
    int64_t parts = setting_number(draft->conf, most, 0, INT32_MAX, 1);
    if (parts < UINT8_MAX)
        setting_remark(draft->conf, most ? most : setting_take(group, "group"), FATE_CHANGED,
                       "Kannel cuts this login's texts at %lld SMS (max-messages); here they are "
                       "sent whole, up to 255 parts",
                       (long long)parts);
    return parts == 0 ? "the login is left out, as its max-messages is 0" : NULL;
}

static void import_login(struct draft *draft, struct kannel_group *group, struct dictionary **seen)
{
    struct kannel_setting *name = setting_require(draft->conf, group, "username");
    struct kannel_setting *password = setting_require(draft->conf, group, "password");
    if (name == NULL || password == NULL)
        return;
    if (dictionary_find(*seen, name->value) != NULL) {
        group_leave_out(group, FATE_DROPPED,
                        "an earlier group has this username, and Kannel uses only that one");
        return;
    }
    dictionary_add(seen, name->value, name->value);

    struct string_list ranges = {0};
    const char *obstacle = read_addresses(draft, group, &ranges);
    if (obstacle == NULL)
        obstacle = read_lengths(draft, group);
    if (*name->value == '\0' || *password->value == '\0')
        obstacle = "the login is left out, as its username or password is empty";
    if (obstacle != NULL) {
        group_leave_out(group, FATE_BLOCKED, obstacle);
        return;
    }

    struct buffer *out = &draft->imported->files[IMPORTED_CREDENTIALS];
    buffer_append_string(out, "  - type: HTTP\n");
    write_field(out, "systemId", name->value);
    write_field(out, "password", password->value);
    if (ranges.count > 0)
        buffer_append_string(out, "    allowedIps:\n");
    EACH(range, ranges)
        buffer_format(out, "      - %s\n", *range);
    *ARRAY_ADD(draft->arena, draft->logins) = (struct login){name->value, group};
}

void logins_import(struct draft *draft)
{
    struct dictionary *seen = NULL;
    buffer_append_string(&draft->imported->files[IMPORTED_CREDENTIALS],
                         "# Who may send: Kannel's sendsms users.\ncredentials:\n");
    EACH_GROUP(group, draft->conf, "sendsms-user")
        import_login(draft, group, &seen);
    draft->imported->login_count = draft->logins.count;
    dictionary_free(&seen);
}
