/* From the file to tables whose rules know their targets. */
#include "routing/instances.h"
#include "routing/review.h"
#include "routing/rule.h"
#include "syntax/text_file.h"

enum {
    MOST_LINES = 1000000, /* other than blank ones and comments */
};

struct loader {
    struct routing *routing;
    const char *file;
    struct problems *problems;
};

static struct place place_of(const struct loader *loader, const struct rule *rule)
{
    return (struct place){loader->file, rule->line};
}

static struct target *open_table(struct routing *routing, struct bytes name)
{
    struct target *table = target_find(routing->tables, name);
    return table ? table : target_add(routing, TARGET_TABLE, arena_string(&routing->arena, name));
}

/* "[name]", or "[name->function(LCR)]", whose function has no effect. */
static bool parse_heading(struct bytes line, struct bytes *name, struct error *error)
{
    if (!bytes_ends_with(line, BYTES("]")))
        return FAIL(error, ERROR_INVALID, "a table's heading is [name], alone on its line");
    struct bytes function = bytes_at(line.data + 1, line.size - 2);
    bytes_split(&function, BYTES("->"), name);
    *name = bytes_trim(*name);
    if (name->size == 0)
        return FAIL(error, ERROR_INVALID, "the table has no name");
    if (function.data != NULL && !bytes_is(bytes_trim(function), "function(LCR)") &&
        !bytes_is(bytes_trim(function), "function(RC)"))
        return FAIL(error, ERROR_INVALID, "only function(LCR) or function(RC) may follow ->");
    return true;
}

/* False if it stopped early. */
static bool parse_lines(const struct loader *loader, struct bytes text)
{
    struct routing *routing = loader->routing;
    struct text_lines lines = {.rest = text, .place.file = loader->file};
    struct target *table = routing->first_table;
    struct bytes line, name;
    struct error error;
    size_t count = 0;
    while (text_lines_next(&lines, &line)) {
        if (line.size == 0 || line.data[0] == '#')
            continue;
        if (++count > MOST_LINES) {
            problems_error(loader->problems, lines.place, "the file has over %d rules and headings",
                           MOST_LINES);
            return false;
        }
        if (line.data[0] != '[') {
            struct rule *rule = ARRAY_ADD(&routing->arena, table->table.rules);
            routing->rule_count += rule_parse(rule, line, lines.place, routing, loader->problems);
        } else if (parse_heading(line, &name, &error)) {
            table = open_table(routing, name);
        } else {
            problems_error(loader->problems, lines.place, "%s", error.text);
        }
    }
    return true;
}

/* A server takes no messages, so a rule for one is skipped whether or not that exists. */
static bool may_be_absent(struct instance_list instances, struct bytes name)
{
    const struct bytes server = BYTES("smppserver.");
    return bytes_starts_with(name, server) &&
           instance_find(instances, bytes_skip(name, server.size)) == NULL;
}

static bool resolve_target(const struct loader *loader, struct rule *rule,
                           struct instance_list instances, struct error *error)
{
    struct routing *routing = loader->routing;
    rule->target = target_find(routing->tables, rule->target_name);
    if (rule->target == NULL)
        rule->target = target_find_instance(routing, instances, rule->target_name);
    if (rule->target == NULL)
        return may_be_absent(instances, rule->target_name) ||
               FAIL(error, ERROR_INVALID,
                    "no table or instance is named \"%.*s\"; correct the name, remove the rule, or "
                    "keep the instance with enable=false",
                    BYTES_ARGUMENTS(rule->target_name));
    rule->target->named = true;
    return target_check_decided(rule->target, error) &&
           (rule->target->kind != TARGET_REJECT ||
            rule_span_lines(rule, &routing->patterns, error));
}

static void resolve_targets(const struct loader *loader, struct instance_list instances)
{
    for (struct target *table = loader->routing->tables; table; table = table->hh.next) {
        EACH(rule, table->table.rules) {
            struct error error;
            if (rule->target_name.size > 0 && !resolve_target(loader, rule, instances, &error))
                problems_error(loader->problems, place_of(loader, rule), "%s", error.text);
        }
    }
}

/* Sets the table's `height` and `filters`. Reports the first cycle or excessive depth, and then
 * gives up. */
static bool measure(const struct loader *loader, struct target *table, unsigned depth)
{
    unsigned height = 1;
    table->table.measuring = true;
    EACH(rule, table->table.rules) {
        struct target *next = rule->target;
        table->table.filters |= target_is_working_filter(next);
        if (next == NULL || next->kind != TARGET_TABLE)
            continue;
        if (next->table.measuring) {
            problems_error(loader->problems, place_of(loader, rule),
                           "tables form a cycle: this rule of [%s] leads back to [%s]", table->name,
                           next->name);
            return false;
        }
        if (depth + MAX(next->table.height, 1) > TABLES_DEEPEST) {
            problems_error(loader->problems, place_of(loader, rule),
                           "tables are nested more than %d deep", TABLES_DEEPEST);
            return false;
        }
        if (next->table.height == 0 && !measure(loader, next, depth + 1))
            return false;
        height = MAX(height, next->table.height + 1);
        table->table.filters |= next->table.filters;
    }
    table->table.measuring = false;
    table->table.height = height;
    return true;
}

static void check_tables(const struct loader *loader)
{
    struct routing *routing = loader->routing;
    if (routing->first_table->table.rules.count == 0)
        problems_error(loader->problems, (struct place){.file = loader->file},
                       "the table [default] has no rules; add one such as provider::default:");
    for (struct target *table = routing->tables; table; table = table->hh.next)
        if (table->table.height == 0 && !measure(loader, table, 1))
            return;
}

/* `text` lives in the routing's arena. */
static struct routing *build(struct loader loader, struct bytes text,
                             struct instance_list instances)
{
    size_t earlier_errors = loader.problems->error_count;
    loader.routing->first_table = open_table(loader.routing, BYTES("default"));
    loader.routing->first_table->named = true;
    targets_add_instances(loader.routing, instances, loader.problems);
    if (parse_lines(&loader, text)) {
        resolve_targets(&loader, instances);
        check_tables(&loader);
    }
    /* After an error, what seems unreachable may only be waiting for the faulty line. */
    if (loader.problems->error_count == earlier_errors) {
        review_tables(loader.routing, loader.file, loader.problems);
        review_filters(loader.routing, instances, loader.problems);
    }
    if (loader.problems->error_count == earlier_errors)
        return loader.routing;
    routing_free(loader.routing);
    return NULL;
}

struct routing *routing_load(const char *path, struct instance_list instances,
                             struct problems *problems)
{
    struct routing *routing = NEW(struct routing);
    struct bytes text;
    if (text_file_read(path, &routing->arena, &text, problems))
        return build((struct loader){routing, path, problems}, text, instances);
    routing_free(routing);
    return NULL;
}

struct routing *routing_parse(const char *name, struct bytes content,
                              struct instance_list instances, struct problems *problems)
{
    struct routing *routing = NEW(struct routing);
    struct bytes text;
    if (text_file_decode(name, content, &routing->arena, &text, problems))
        return build((struct loader){routing, name, problems}, text, instances);
    routing_free(routing);
    return NULL;
}

struct routing *routing_of_filters(struct instance_list instances, struct problems *problems)
{
    size_t earlier_errors = problems->error_count;
    struct routing *routing = NEW(struct routing);
    targets_add_instances(routing, instances, problems);
    if (problems->error_count == earlier_errors)
        return routing;
    routing_free(routing);
    return NULL;
}

void routing_free(struct routing *routing)
{
    if (routing == NULL)
        return;
    HASH_CLEAR(hh, routing->tables);
    HASH_CLEAR(hh, routing->instances);
    pattern_set_free(&routing->patterns);
    subject_free(&routing->subject);
    arena_free(&routing->rewritten_bytes);
    arena_free(&routing->arena);
    free(routing);
}

size_t routing_rule_count(const struct routing *routing)
{
    return routing->rule_count;
}
