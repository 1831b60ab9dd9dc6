#include "kannel/prefixes.h"

#include "kannel/draft.h"

enum {
    UNIFIED_LONGEST = 20, /* as an address is */
};

static bool is_prefix(const char *text)
{
    text += *text == '+';
    return text[strspn(text, "0123456789-")] == '\0';
}

static bool can_match(struct kannel_conf *conf, struct kannel_setting *setting, const char *prefix)
{
    if (is_prefix(prefix))
        return true;
    setting_remark(conf, setting, FATE_CHANGED,
                   "an entry with a blank or a letter is left out, as Kannel matches no number "
                   "with it");
    return false;
}

struct string_list prefixes_read(struct kannel_conf *conf, struct kannel_setting *setting)
{
    struct string_list entries = setting_list(conf, setting), prefixes = {0};
    EACH(entry, entries)
        if ((**entry != '\0' || entry == entries.items) && can_match(conf, setting, *entry))
            *ARRAY_ADD(&conf->arena, prefixes) = *entry;
    return prefixes;
}

void prefixes_remark_on_plus(struct kannel_conf *conf, struct kannel_setting *setting)
{
    setting_remark(conf, setting, FATE_CHANGED,
                   "it tells 44 from +44 as in Kannel, but a + that a client does not escape is a "
                   "+ here and is lost in Kannel; name both forms if clients send such numbers");
}

bool prefixes_have_both_forms(struct string_list prefixes)
{
    struct dictionary *forms[2] = {NULL, NULL};
    EACH(prefix, prefixes)
        dictionary_add(&forms[**prefix == '+'], *prefix + (**prefix == '+'), *prefix);
    bool both = true;
    EACH(prefix, prefixes)
        if (**prefix != '0' && **prefix != '\0')
            both = both && dictionary_find(forms[**prefix != '+'], *prefix + (**prefix == '+'));
    dictionary_free(&forms[0]);
    dictionary_free(&forms[1]);
    return both;
}

struct pair_list prefixes_read_unified(struct kannel_conf *conf, struct kannel_setting *setting)
{
    struct string_list entries = setting_list(conf, setting);
    struct pair_list changes = {0};
    EACH(entry, entries) {
        struct bytes rest = bytes_of(*entry), field;
        const char *unified = NULL;
        while (rest.size > 0 && bytes_split(&rest, BYTES(","), &field)) {
            const char *prefix = arena_string(&conf->arena, field);
            if (unified == NULL)
                unified = bytes_is(field, "-") ? "" : prefix;
            if (!is_prefix(unified) || strlen(unified) > UNIFIED_LONGEST || field.size == 0) {
                problems_error(conf->problems, setting->place,
                               "%s must be like \"+358,00358,0;+,00\", with no empty prefix and "
                               "only a number as a new one",
                               setting->name);
                return changes;
            }
            /* The unified prefix is one of its own entries, and so spares a number the rest. */
            if (!bytes_is(field, "-") && can_match(conf, setting, prefix))
                *ARRAY_ADD(&conf->arena, changes) = (struct pair){prefix, unified};
        }
    }
    return changes;
}
