#include "syntax/yaml_tree.h"

#include "base/buffer.h"
#include "base/collections.h"
#include "syntax/text_file.h"
#include "syntax/volume.h"

#include <yaml.h>

enum {
    DEEPEST_NESTING = 32,
};

struct anchor {
    const struct node *node; /* NULL until its end, so that nothing can contain itself */
    struct volume volume;
    UT_hash_handle hh;
};

/* A collection whose end has not come yet. */
struct level {
    struct node *node;
    struct node **end; /* where its next child goes */
    struct anchor *anchor;
    struct volume before;
};

struct builder {
    struct place place; /* of the event in hand */
    struct arena *arena;
    struct problems *problems;
    struct anchor *anchors;
    struct volume volume;
    struct level levels[DEEPEST_NESTING + 1];
    size_t depth;
};

#define REFUSE(builder, ...) \
    (problems_error((builder)->problems, (builder)->place, __VA_ARGS__), false)

static struct anchor *find_anchor(const struct builder *builder, const yaml_char_t *name)
{
    struct anchor *anchor;
    HASH_FIND_STR(builder->anchors, (const char *)name, anchor);
    return anchor;
}

/* Leaves `*anchor` alone if there is no name. */
static bool add_anchor(struct builder *builder, const yaml_char_t *name, struct anchor **anchor)
{
    if (name == NULL)
        return true;
    if (find_anchor(builder, name) != NULL)
        return REFUSE(builder, "not valid YAML: an earlier anchor has the same name");
    struct bytes key = arena_copy(builder->arena, bytes_of((const char *)name));
    *anchor = ARENA_NEW(builder->arena, struct anchor, 1);
    HASH_ADD_KEYPTR(hh, builder->anchors, key.data, (unsigned)key.size, *anchor);
    return true;
}

static struct node *append(struct builder *builder, struct node value, struct volume volume)
{
    struct level *level = &builder->levels[builder->depth];
    struct node *node = ARENA_NEW(builder->arena, struct node, 1);
    *node = value;
    node->line = builder->place.line;
    node->next = NULL;
    *level->end = node;
    level->end = &node->next;
    volume_add(&builder->volume, volume);
    return node;
}

static bool add_scalar(struct builder *builder, const yaml_event_t *event)
{
    struct bytes text = bytes_at(event->data.scalar.value, event->data.scalar.length);
    bool null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                (text.size == 0 || bytes_is(text, "~") || bytes_is(text, "null"));
    struct node scalar = {arena_copy(builder->arena, text), .kind = null ? NODE_NULL : NODE_SCALAR,
                          .anchored = event->data.scalar.anchor != NULL};
    struct anchor unnamed, *anchor = &unnamed;
    if (!add_anchor(builder, event->data.scalar.anchor, &anchor))
        return false;
    anchor->volume = (struct volume){1, text.size};
    anchor->node = append(builder, scalar, anchor->volume);
    return true;
}

static bool add_alias(struct builder *builder, const yaml_char_t *name)
{
    const struct anchor *anchor = find_anchor(builder, name);
    if (anchor == NULL || anchor->node == NULL)
        return REFUSE(builder, "not valid YAML: found undefined alias; put a value in quotes if "
                               "it starts with *");
    append(builder, *anchor->node, anchor->volume);
    return true;
}

static bool begin_collection(struct builder *builder, enum node_kind kind,
                             const yaml_char_t *anchor)
{
    if (builder->depth == DEEPEST_NESTING)
        return REFUSE(builder, "the YAML is nested too deeply");
    struct level level = {.before = builder->volume};
    level.node = append(builder, (struct node){.kind = (uint8_t)kind, .anchored = anchor != NULL},
                        (struct volume){.values = 1});
    level.end = &level.node->first;
    builder->levels[++builder->depth] = level;
    return add_anchor(builder, anchor, &builder->levels[builder->depth].anchor);
}

static void end_collection(struct builder *builder)
{
    ENSURE(builder->depth > 0);
    const struct level *level = &builder->levels[builder->depth--];
    if (level->anchor == NULL)
        return;
    level->anchor->node = level->node;
    level->anchor->volume = (struct volume){builder->volume.values - level->before.values,
                                            builder->volume.bytes - level->before.bytes};
}

static bool take_event(struct builder *builder, const yaml_event_t *event)
{
    builder->place.line = (unsigned)event->start_mark.line + 1;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(builder, event);
    case YAML_ALIAS_EVENT:
        return add_alias(builder, event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return begin_collection(builder, NODE_SEQUENCE, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return begin_collection(builder, NODE_MAPPING, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        end_collection(builder);
        return true;
    default:
        return true;
    }
}

static bool check_volume(struct builder *builder)
{
    return !volume_is_excessive(builder->volume) ||
           REFUSE(builder,
                  "the file holds over %d values or %d MiB, if each alias counts as what it names",
                  VOLUME_MOST_VALUES, VOLUME_MOST_MIB);
}

/* The parser may notice a fault only on the next line. */
static const char *hint_near(struct bytes text, unsigned number)
{
    struct text_lines lines = {.rest = text};
    const char *hint = "";
    for (struct bytes line;
         *hint == '\0' && lines.place.line < number && text_lines_next(&lines, &line);) {
        if (lines.place.line + 1 >= number)
            hint = text_hint_on(line);
    }
    return hint;
}

static void report_syntax(struct builder *builder, const yaml_parser_t *yaml, struct bytes text)
{
    builder->place.line = (unsigned)yaml->problem_mark.line + 1;
    if (yaml->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < MIN(yaml->problem_offset, text.size); i++)
            builder->place.line += text.data[i] == '\n';
    }
    const char *context = yaml->context
                              ? arena_format(builder->arena, " %s that starts on line %zu",
                                             yaml->context, yaml->context_mark.line + 1)
                              : "";
    problems_error(builder->problems, builder->place, "not valid YAML: %s%s%s",
                   yaml->problem ? yaml->problem : "too large", context,
                   hint_near(text, builder->place.line));
}

static bool build(struct builder *builder, struct bytes text)
{
    yaml_parser_t yaml;
    if (!yaml_parser_initialize(&yaml))
        memory_exhausted();
    yaml_parser_set_input_string(&yaml, text.data, text.size);
    bool good = true;
    for (bool ended = false; good && !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&yaml, &event)) {
            report_syntax(builder, &yaml, text);
            good = false;
            break;
        }
        ended = event.type == YAML_STREAM_END_EVENT;
        good = take_event(builder, &event) && check_volume(builder);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&yaml);
    return good;
}

/* YAML forbids tabs in indentation, and people type them. Stops are as far apart as "- " is wide.
 */
static void expand_indenting_tabs(struct bytes text, struct buffer *out)
{
    size_t line_start = 0;
    bool indenting = true;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t next = text.data[i];
        if (next == '\t' && indenting) {
            buffer_append_string(out, (out->size - line_start) % 2 == 0 ? "  " : " ");
            continue;
        }
        buffer_append_u8(out, next);
        line_start = next == '\n' ? out->size : line_start;
        indenting = next == '\n' || (indenting && (next == ' ' || next == '-'));
    }
}

/* libyaml takes quadratic time over these, before it reports any event. */
static bool check_no_tag_directive(struct builder *builder, struct bytes text)
{
    return !(bytes_starts_with(text, BYTES("%TAG")) || memmem(text.data, text.size, "\n%TAG", 5)) ||
           REFUSE(builder, "%%TAG directives are not supported; remove them");
}

const struct node *yaml_tree_parse(const char *name, struct bytes text, struct arena *arena,
                                   struct problems *problems)
{
    struct node *documents = ARENA_NEW(arena, struct node, 1);
    documents->kind = NODE_SEQUENCE;
    struct builder builder = {.place.file = name,
                              .arena = arena,
                              .problems = problems,
                              .levels[0].end = &documents->first};
    struct buffer untabbed = {0};
    if (memchr(text.data, '\t', text.size) != NULL) {
        expand_indenting_tabs(text, &untabbed);
        text = buffer_bytes(&untabbed);
    }
    bool built = check_no_tag_directive(&builder, text) && build(&builder, text);
    HASH_CLEAR(hh, builder.anchors);
    buffer_free(&untabbed);
    return built ? documents : NULL;
}
