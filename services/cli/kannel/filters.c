/*
 * What Kannel does to a message before it chooses a provider, in Kannel's order: the smsbox's lists
 * and the faked sender, then the core's unified-prefix, then the core's lists.
 */
#include "kannel/parts.h"
#include "kannel/prefixes.h"
#include "routing/pattern.h"

enum {
    SENDER_LONGEST = 20,
};

struct filtering {
    struct draft *draft;
    struct buffer *out;
    const char *barred; /* the reject filter, once a rule needs it */
};

/* `login` is NULL for a rule about everyone. */
static void bar(struct filtering *filtering, const char *login, struct conditions *conditions)
{
    struct draft *draft = filtering->draft;
    if (filtering->barred == NULL) {
        filtering->barred = draft_instance(draft, "barred", "reject", true);
        draft_set(draft, filtering->barred, "reason", "the number is barred");
    }
    if (login != NULL)
        conditions_add_text(draft, conditions, "login", true, login);
    rule_write(filtering->out, filtering->barred, conditions);
}

static void bar_all(struct filtering *filtering, const char *login, struct kannel_setting *setting,
                    const char *cause)
{
    if (setting == NULL)
        return;
    struct conditions none = {0};
    buffer_format(filtering->out, "# Put rules for the %s of line %u in place of the next.\n",
                  setting->name, setting->place.line);
    bar(filtering, login, &none);
    setting_remark(filtering->draft->conf, setting, FATE_BLOCKED,
                   "%s, so a rule rejects every message%s until you replace it", cause,
                   login ? " of this login" : "");
}

static bool compiles(const char *expression)
{
    struct error error;
    struct pattern *pattern = pattern_compile(bytes_of(expression), &error);
    if (pattern == NULL)
        return false;
    pattern_free(pattern);
    return true;
}

static void bar_by_expression(struct filtering *filtering, const char *login,
                              struct kannel_setting *setting, const char *attribute,
                              const char *comparison)
{
    if (setting == NULL)
        return;
    /* Kannel searches, where a rule matches the whole. */
    struct arena *arena = filtering->draft->arena;
    const char *anywhere = arena_format(arena, "(?s:.*)(?:%s)(?s:.*)", setting->value);
    if (!compiles(setting->value) || !compiles(anywhere) || strstr(anywhere, "~~") != NULL) {
        bar_all(filtering, login, setting, "the expression is not one that a rule can hold");
        return;
    }
    prefixes_remark_on_plus(filtering->draft->conf, setting);
    /* A rule tries an international number with and without its +, and Kannel only with it. */
    struct conditions conditions = {0};
    conditions_add(&conditions, attribute, "!startsWith", "+");
    conditions_add(&conditions, attribute, comparison, anywhere);
    bar(filtering, login, &conditions);
    conditions_add(&conditions, attribute, "startsWith", "+");
    conditions_add(&conditions, attribute, comparison, arena_format(arena, "(?=[+])%s", anywhere));
    bar(filtering, login, &conditions);
}

/* Kannel applies the core's lists and every unified-prefix in both directions. */
static void remark_on_inbound(struct draft *draft, struct kannel_setting *setting)
{
    setting_remark(draft->conf, setting, FATE_CHANGED, "it does not apply to inbound messages");
}

/* white-list and black-list with this suffix, each as a URL and as an expression. */
static void import_lists(struct filtering *filtering, struct kannel_group *group, const char *login,
                         const char *suffix, const char *attribute)
{
    static const char *const lists[][2] = {{"white-list", "!matches"}, {"black-list", "matches"}};
    struct arena *arena = filtering->draft->arena;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *name = arena_format(arena, "%s%s", lists[i][0], suffix);
        struct kannel_setting *url = setting_take(group, name);
        struct kannel_setting *expression =
            setting_take(group, arena_format(arena, "%s-regex", name));
        bar_all(filtering, login, url, "a list at a URL is not fetched");
        bar_by_expression(filtering, login, expression, attribute, lists[i][1]);
        if (group == filtering->draft->core) {
            remark_on_inbound(filtering->draft, url);
            remark_on_inbound(filtering->draft, expression);
        }
    }
}

static void add_prefixes(struct draft *draft, struct conditions *conditions,
                         struct kannel_setting *setting, const char *comparison)
{
    if (setting == NULL)
        return;
    struct string_list prefixes = prefixes_read(draft->conf, setting);
    struct buffer choices = {0};
    EACH(prefix, prefixes)
        buffer_format(&choices, "%s%s", choices.size ? "|" : "", draft_literal(draft, *prefix));
    conditions_add(conditions, "to", comparison,
                   choices.size ? arena_format(draft->arena, "(%s).*", buffer_string(&choices))
                                : "(*FAIL)");
    buffer_free(&choices);
    setting_remark(draft->conf, setting, FATE_CHANGED,
                   "Kannel 1.4.5 does not apply it to a sendsms user, but here it holds, with or "
                   "without a +");
}

static void import_login_prefixes(struct filtering *filtering, const struct login *login)
{
    struct conditions conditions = {0};
    add_prefixes(filtering->draft, &conditions, setting_take(login->group, "allowed-prefix"),
                 "!matches");
    add_prefixes(filtering->draft, &conditions, setting_take(login->group, "denied-prefix"),
                 "matches");
    if (conditions.attributes.size > 0)
        bar(filtering, login->name, &conditions);
}

static void import_sender(struct filtering *filtering, const struct login *login)
{
    struct draft *draft = filtering->draft;
    struct kannel_setting *sender = setting_take(login->group, "faked-sender");
    if (sender == NULL)
        return;
    size_t length = strlen(sender->value + (*sender->value == '+'));
    if (length == 0 || length > SENDER_LONGEST)
        problems_error(draft->conf->problems, sender->place,
                       "faked-sender must have 1 to %d characters", SENDER_LONGEST);
    struct buffer replacement = {0};
    for (const char *at = sender->value; *at != '\0'; at++)
        buffer_format(&replacement, "%s%c", *at == '$' ? "$" : "", *at);
    const char *name = draft_instance(
        draft, arena_format(draft->arena, "sender-of-%s", login->name), "rewrite", true);
    draft_set(draft, name, "from.replace", buffer_string(&replacement));
    buffer_free(&replacement);

    struct conditions conditions = {0};
    conditions_add_text(draft, &conditions, "login", true, login->name);
    rule_write(filtering->out, name, &conditions);
    setting_remark(draft->conf, sender, FATE_CHANGED,
                   "it replaces the sender, but a request must still give a from");
}

static struct pair_list read_changes(struct draft *draft, struct kannel_setting *setting)
{
    struct pair_list changes = prefixes_read_unified(draft->conf, setting);
    struct string_list prefixes = {0};
    EACH(change, changes)
        *ARRAY_ADD(draft->arena, prefixes) = change->key;
    if (!prefixes_have_both_forms(prefixes))
        prefixes_remark_on_plus(draft->conf, setting);
    remark_on_inbound(draft, setting);
    return changes;
}

static const char *add_rewrite(struct draft *draft, const struct pair *change)
{
    const char *name = draft_instance(draft, "unify", "rewrite", true);
    draft_set(draft, name, "to.match",
              arena_format(draft->arena, "%s(.*)", draft_literal(draft, change->key)));
    draft_set(draft, name, "to.replace", arena_format(draft->arena, "%s$1", change->value));
    return name;
}

/* Each change has a table that ends the search, so that a number is changed only once. */
static void import_unified_prefixes(struct filtering *filtering, const char *next)
{
    struct draft *draft = filtering->draft;
    struct pair_list changes = read_changes(draft, setting_take(draft->core, "unified-prefix"));
    struct buffer tables = {0};
    EACH(change, changes) {
        const char *target = next;
        if (strcmp(change->key, change->value) != 0) {
            target = draft_name(draft, arena_format(draft->arena, "prefix-%s", change->key));
            buffer_format(&tables, "\n[%s]\n", target);
            rule_write(&tables, add_rewrite(draft, change), NULL);
            rule_write(&tables, next, NULL);
        }
        struct conditions conditions = {0};
        conditions_add_prefix(&conditions, change->key);
        rule_write(filtering->out, target, &conditions);
    }
    rule_write(filtering->out, next, NULL);
    buffer_append(filtering->out, buffer_bytes(&tables));
    buffer_free(&tables);
}

void filters_import(struct draft *draft)
{
    const char *routes = draft_name(draft, "routes");
    struct filtering filtering = {draft, &draft->imported->files[IMPORTED_ROUTES], NULL};
    buffer_append_string(
        filtering.out,
        "# Where messages go, imported from Kannel. `sendium route` explains a sample.\n"
        "# As in Kannel, the prefix 44 does not cover +44: hence the tests for a +.\n\n"
        "[default]\n");
    import_lists(&filtering, draft->smsbox, NULL, "", "to");
    EACH(login, draft->logins) {
        import_lists(&filtering, login->group, login->name, "", "to");
        import_login_prefixes(&filtering, login);
        import_sender(&filtering, login);
    }
    import_unified_prefixes(&filtering, routes);

    buffer_format(filtering.out, "\n[%s]\n", routes);
    import_lists(&filtering, draft->core, NULL, "", "from");
    import_lists(&filtering, draft->core, NULL, "-sender", "from");
    import_lists(&filtering, draft->core, NULL, "-receiver", "to");
}

static bool can_share_a_number(const char *a, const char *b)
{
    return strncmp(a, b, MIN(strlen(a), strlen(b))) == 0;
}

/*
 * A provider's filters all run, and cannot tell 44 from +44. That is harmless if no change could
 * apply after another, and if each is for a + or for a 0, with which no country code starts.
 */
static bool are_independent(struct pair_list changes)
{
    EACH(change, changes) {
        if (strcmp(change->key, change->value) == 0)
            continue;
        if (*change->key != '+' && *change->key != '0')
            return false;
        for (const struct pair *earlier = changes.items; earlier < change; earlier++)
            if (can_share_a_number(earlier->value, change->key))
                return false;
    }
    return true;
}

bool filters_import_for_provider(struct draft *draft, const struct provider *provider)
{
    struct kannel_setting *setting = setting_take(provider->group, "unified-prefix");
    struct pair_list changes = read_changes(draft, setting);
    if (setting != NULL &&
        !draft_afford(draft, (uint64_t)changes.count * changes.count, setting->place))
        return false;
    if (!are_independent(changes)) {
        setting_remark(draft->conf, setting, FATE_BLOCKED,
                       "a provider's filters could change a number that this leaves alone, so no "
                       "rule sends to %s; write its filters.beforeDoMessage and its rules",
                       provider->name);
        return false;
    }
    struct buffer names = {0};
    EACH(change, changes)
        if (strcmp(change->key, change->value) != 0)
            buffer_format(&names, "%s%s", names.size ? "," : "", add_rewrite(draft, change));
    if (names.size > 0)
        draft_set(draft, provider->name, "filters.beforeDoMessage", buffer_string(&names));
    buffer_free(&names);
    return true;
}
