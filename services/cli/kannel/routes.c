/*
 * Kannel asks each provider whether it allows or prefers a message, by its smsc and its recipient.
 * Only the names and prefixes in the file can change an answer, so the answers are worked out for
 * each of them: a table for each name, with a rule for each prefix.
 *
 * No two rules that lead to providers match the same message. So when a provider is disabled, or
 * work is routed again without its filters, nothing falls through to a provider that would refuse
 * it.
 */
#include "kannel/parts.h"
#include "kannel/prefixes.h"
#include "syntax/text_file.h"

/* A provider's three lists of names, and of prefixes. A set of them has a bit for each. */
enum list {
    ALLOWED,
    DENIED,
    PREFERRED,
    LIST_COUNT,
};

#define IN(list) (1U << (list))

struct lists {
    struct string_list entries[LIST_COUNT];
    unsigned given;
};

/* The numbers that start with `prefix`, and with no longer one. */
struct range {
    const char *prefix;
    struct range *parent;
    uint8_t *listed; /* for each provider, the lists that have these numbers */

    /* For the table that is being written. */
    const char *target;           /* NULL if no provider takes them */
    struct range *ruler;          /* itself, or the ancestor whose rule covers it */
    struct conditions conditions; /* of its rule, if it is a ruler */
};

struct plan {
    struct draft *draft;
    struct lists *names, *prefixes; /* for each provider */
    ARRAY(struct range) ranges;     /* sorted, so each follows its parent */
    char *roles;                    /* for each provider, of the range being worked out */
    struct dictionary *tables;      /* by their rules */
    struct buffer tables_text;
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct string_list sorted(struct string_list list)
{
    if (list.count > 1)
        qsort(list.items, list.count, sizeof(*list.items), compare_texts);
    return list;
}

static const char **find_sorted(struct string_list list, const char *text)
{
    return list.count > 0 ? bsearch(&text, list.items, list.count, sizeof(text), compare_texts)
                          : NULL;
}

static void read_lists(struct plan *plan, size_t provider)
{
    static const char *const words[] = {"allowed", "denied", "preferred"};
    struct kannel_conf *conf = plan->draft->conf;
    struct kannel_group *group = plan->draft->providers.items[provider].group;
    for (enum list list = 0; list < LIST_COUNT; list++) {
        struct kannel_setting *names =
            setting_take(group, arena_format(&conf->arena, "%s-smsc-id", words[list]));
        struct kannel_setting *prefixes =
            setting_take(group, arena_format(&conf->arena, "%s-prefix", words[list]));
        plan->names[provider].entries[list] = sorted(setting_list(conf, names));
        plan->names[provider].given |= names ? IN(list) : 0;
        plan->prefixes[provider].entries[list] = prefixes_read(conf, prefixes);
        plan->prefixes[provider].given |= prefixes ? IN(list) : 0;
        if (!prefixes_have_both_forms(plan->prefixes[provider].entries[list]))
            prefixes_remark_on_plus(conf, prefixes);
        if (names != NULL && (strstr(names->value, "; ") || strstr(names->value, " ;")))
            setting_remark(conf, names, FATE_CHANGED,
                           "a blank beside a semicolon is part of the name, as in Kannel");
    }
}

/* `all` with the entries of every provider, sorted, and each once. */
static struct string_list gather(struct plan *plan, const struct lists *lists,
                                 struct string_list all)
{
    struct arena *arena = plan->draft->arena;
    for (size_t provider = 0; provider < plan->draft->providers.count; provider++)
        for (enum list list = 0; list < LIST_COUNT; list++)
            EACH(entry, lists[provider].entries[list])
                *ARRAY_ADD(arena, all) = *entry;
    all = sorted(all);
    struct string_list distinct = {0};
    EACH(entry, all)
        if (entry == all.items || strcmp(entry[-1], *entry) != 0)
            *ARRAY_ADD(arena, distinct) = *entry;
    return distinct;
}

static void build_ranges(struct plan *plan, struct string_list prefixes)
{
    struct arena *arena = plan->draft->arena;
    size_t providers = plan->draft->providers.count;
    plan->ranges.items = ARENA_NEW(arena, struct range, prefixes.count);
    plan->ranges.count = prefixes.count;
    for (size_t i = 0; i < prefixes.count; i++)
        plan->ranges.items[i] =
            (struct range){prefixes.items[i], .listed = ARENA_NEW(arena, uint8_t, providers + 1)};
    for (size_t provider = 0; provider < providers; provider++) {
        for (enum list list = 0; list < LIST_COUNT; list++) {
            EACH(prefix, plan->prefixes[provider].entries[list]) {
                const char **found = find_sorted(prefixes, *prefix);
                plan->ranges.items[found - prefixes.items].listed[provider] |= (uint8_t)IN(list);
            }
        }
    }
    for (size_t i = 1; i < prefixes.count; i++) {
        struct range *range = &plan->ranges.items[i];
        range->parent = range - 1;
        while (range->parent->parent != NULL &&
               !bytes_starts_with(bytes_of(range->prefix), bytes_of(range->parent->prefix)))
            range->parent = range->parent->parent;
        for (size_t provider = 0; provider < providers; provider++)
            range->listed[provider] |= range->parent->listed[provider];
    }
}

/* A provider's answer, given the lists that have the message's smsc and its recipient. */
static enum list answer(const struct plan *plan, size_t provider, unsigned name, unsigned number)
{
    if ((plan->names[provider].given & ~name & IN(ALLOWED)) || (name & IN(DENIED)))
        return DENIED;
    /* Beside denied prefixes, the allowed ones are only exceptions to them. */
    unsigned given = plan->prefixes[provider].given;
    bool refused = given & IN(DENIED) ? number & IN(DENIED) : given & IN(ALLOWED);
    if (refused && !(number & IN(ALLOWED)))
        return DENIED;
    return (name | number) & IN(PREFERRED) ? PREFERRED : ALLOWED;
}

/* The providers that prefer a message share it, and those that only allow it stand by. */
static const char *target_of(struct plan *plan, const uint8_t *named, const struct range *range)
{
    /* A file that is too large already will be refused, so it need not grow. */
    if (MAX(plan->tables_text.size, plan->draft->imported->files[IMPORTED_PROPERTIES].size) >
        TEXT_FILE_LARGEST)
        return NULL;
    size_t providers = plan->draft->providers.count;
    enum list best = ALLOWED;
    for (size_t i = 0; i < providers; i++)
        if (answer(plan, i, named[i], range->listed[i]) == PREFERRED)
            best = PREFERRED;

    for (size_t i = 0; i < providers; i++) {
        enum list given = answer(plan, i, named[i], range->listed[i]);
        plan->roles[i] = (char)(given == DENIED ? ROLE_NONE
                                : given == best ? ROLE_MEMBER
                                                : ROLE_FALLBACK);
    }
    return pools_target(plan->draft, plan->roles);
}

/* A range shares its parent's rule if it has the same target, and else is an exception to it. */
static void write_ranges(struct plan *plan, struct buffer *out)
{
    EACH(range, plan->ranges) {
        struct range *above = range->parent ? range->parent->ruler : NULL;
        bool is_plus = strcmp(range->prefix, "+") == 0;
        range->ruler = above && !is_plus && above->target == range->target ? above : range;
        if (range->ruler == range && range->target != NULL)
            conditions_add_prefix(&range->conditions, range->prefix);
        if (range->ruler == range && above != NULL && above->target != NULL && !is_plus)
            conditions_add(&above->conditions, "to", "!startsWith", range->prefix);
    }
    EACH(range, plan->ranges)
        if (range->ruler == range && range->target != NULL)
            rule_write(out, range->target, &range->conditions);
}

static const char *table_of(struct plan *plan, const char *smsc)
{
    struct draft *draft = plan->draft;
    struct buffer rules = {0};
    write_ranges(plan, &rules);
    const char *name = dictionary_find(plan->tables, buffer_string(&rules));
    if (name == NULL) {
        name = draft_name(draft, smsc ? arena_format(draft->arena, "for-%s", smsc) : "by-prefix");
        buffer_format(&plan->tables_text, "\n[%s]\n%s", name, buffer_string(&rules));
        dictionary_add(&plan->tables, arena_string(draft->arena, buffer_bytes(&rules)), name);
    }
    buffer_free(&rules);
    return name;
}

/* Where messages with this smsc go: a provider, a pool or a table. NULL if none is taken. */
static const char *route_of(struct plan *plan, const char *smsc)
{
    size_t providers = plan->draft->providers.count;
    uint8_t *named = memory_allocate(providers + 1, 1);
    for (size_t provider = 0; smsc != NULL && provider < providers; provider++)
        for (enum list list = 0; list < LIST_COUNT; list++)
            if (find_sorted(plan->names[provider].entries[list], smsc) != NULL)
                named[provider] |= (uint8_t)IN(list);
    bool uniform = true;
    EACH(range, plan->ranges) {
        range->target = target_of(plan, named, range);
        uniform = uniform && range->target == plan->ranges.items[0].target;
    }
    free(named);
    return uniform ? plan->ranges.items[0].target : table_of(plan, smsc);
}

/* By the request's smsc. Puts the route of each name in `routes`, "" standing for none. */
static const char *route_by_name(struct plan *plan, struct string_list names, const char *others,
                                 struct dictionary **routes)
{
    struct draft *draft = plan->draft;
    struct buffer rules = {0};
    struct conditions unnamed = {0};
    bool uniform = true;
    EACH(name, names) {
        const char *route = route_of(plan, *name);
        dictionary_add(routes, *name, route ? route : "");
        if (route == others)
            continue;
        uniform = false;
        if (others != NULL)
            conditions_add_text(draft, &unnamed, "message_center", false, *name);
        if (route != NULL) {
            struct conditions conditions = {0};
            conditions_add_text(draft, &conditions, "message_center", true, *name);
            rule_write(&rules, route, &conditions);
        }
    }
    if (others != NULL)
        rule_write(&rules, others, &unnamed);
    const char *table = uniform ? others : draft_name(draft, "by-smsc");
    if (!uniform)
        buffer_format(&plan->tables_text, "\n[%s]\n%s", table, buffer_string(&rules));
    buffer_free(&rules);
    return table;
}

/* `named` is NULL if it does not matter whether the request has an smsc. */
static void write_login_rule(struct draft *draft, const char *target, const struct login *login,
                             const char *named)
{
    if (target == NULL || *target == '\0')
        return;
    struct conditions conditions = {0};
    conditions_add_text(draft, &conditions, "login", true, login->name);
    if (named != NULL)
        conditions_add(&conditions, "message_center", named, "(?s).*");
    rule_write(&draft->imported->files[IMPORTED_ROUTES], target, &conditions);
}

static void write_routes(struct plan *plan, struct string_list names)
{
    struct draft *draft = plan->draft;
    struct dictionary *routes = NULL;
    const char *others = route_of(plan, NULL);
    const char *by_name = route_by_name(plan, names, others, &routes);
    struct conditions ordinary = {0};
    EACH(login, draft->logins) {
        struct kannel_setting *forced = setting_take(login->group, "forced-smsc");
        struct kannel_setting *fallback = setting_take(login->group, "default-smsc");
        if (forced == NULL && fallback == NULL)
            continue;
        const char *route = dictionary_find(routes, (forced ? forced : fallback)->value);
        if (route == NULL)
            setting_remark(draft->conf, forced ? forced : fallback, FATE_CHANGED,
                           "no imported link lists this name as allowed, denied or preferred, so "
                           "it chooses none; in Kannel too, an smsc-id alone attracts nothing");
        write_login_rule(draft, route ? route : others, login, forced ? NULL : "!matches");
        if (forced == NULL)
            write_login_rule(draft, by_name, login, "matches");
        if (by_name != NULL)
            conditions_add_text(draft, &ordinary, "login", false, login->name);
    }
    if (by_name != NULL)
        rule_write(&draft->imported->files[IMPORTED_ROUTES], by_name, &ordinary);
    dictionary_free(&routes);
}

void routes_import(struct draft *draft)
{
    size_t providers = draft->providers.count;
    struct plan plan = {
        .draft = draft,
        .names = ARENA_NEW(draft->arena, struct lists, providers + 1),
        .prefixes = ARENA_NEW(draft->arena, struct lists, providers + 1),
        .roles = ARENA_NEW(draft->arena, char, providers + 1),
    };
    for (size_t provider = 0; provider < providers; provider++)
        read_lists(&plan, provider);
    struct string_list roots = {0};
    *ARRAY_ADD(draft->arena, roots) = "";
    *ARRAY_ADD(draft->arena, roots) = "+";
    struct string_list prefixes = gather(&plan, plan.prefixes, roots);
    struct string_list names = gather(&plan, plan.names, (struct string_list){0});
    uint64_t answers = (uint64_t)providers * (names.count + 1) * prefixes.count;
    if (providers > 0 &&
        !draft_afford(draft, answers, draft->providers.items[0].group->settings.items[0].place))
        return;

    build_ranges(&plan, prefixes);
    write_routes(&plan, names);

    struct buffer *out = &draft->imported->files[IMPORTED_ROUTES];
    const char *no_route = draft_instance(draft, "no-route", "reject", true);
    draft_set(draft, no_route, "reason", "no provider takes this smsc and recipient");
    rule_write(out, no_route, NULL);
    buffer_append(out, buffer_bytes(&plan.tables_text));
    buffer_free(&plan.tables_text);
    dictionary_free(&plan.tables);
}
