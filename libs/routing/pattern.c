#include "routing/pattern.h"

#include "base/memory.h"
#include "base/utf8.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    /* Room for many passes over the text, while a runaway match ends in a millisecond or so. */
    STEPS_FOR_ANY_TEXT = 50000,
    STEPS_PER_BYTE = 20,
    MOST_HEAP_KIB = 16384,

    /* One step can run along the whole text, so on a long text the distance is bounded too. */
    LONGEST_UNMETERED_TEXT = 256,
    DISTANCE_PER_STEP = 8,

    GROUP_COUNT = 10, /* that a replacement can name */
    LONGEST_EXPANSION = 1024 * 1024,
    LARGEST_SET_MIB = 128,
};

struct pattern {
    pcre2_code *code;
    struct pattern *next; /* in its set */
    uint32_t options;
    size_t size;
    uint8_t expression[];
};

struct meter {
    size_t position;
    size_t distance; /* covered forwards */
    size_t most;
};

static struct pattern *compile(struct bytes expression, uint32_t options, struct error *error)
{
    struct pattern *pattern = memory_allocate(1, sizeof(*pattern) + expression.size);
    pattern->options = options | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_UTF;
    pattern->size = expression.size;
    if (expression.size > 0)
        memcpy(pattern->expression, expression.data, expression.size);

    int cause;
    PCRE2_SIZE offset;
    pattern->code =
        pcre2_compile(pattern->expression, pattern->size, pattern->options, &cause, &offset, NULL);
    if (pattern->code != NULL)
        return pattern;
    free(pattern);
    PCRE2_UCHAR sentence[160];
    pcre2_get_error_message(cause, sentence, sizeof(sentence));
    error_set(error, ERROR_INVALID, "bad regular expression at offset %zu: %s", offset,
              (const char *)sentence);
    return NULL;
}

struct pattern *pattern_compile(struct bytes expression, struct error *error)
{
    return compile(expression, PCRE2_NEVER_BACKSLASH_C, error);
}

void pattern_free(struct pattern *pattern)
{
    if (pattern != NULL)
        pcre2_code_free(pattern->code);
    free(pattern);
}

static bool has_room(const struct pattern_set *set, struct error *error)
{
    return set->size <= (size_t)LARGEST_SET_MIB << 20 ||
           FAIL(error, ERROR_INVALID, "the regular expressions before this one take over %d MiB",
                LARGEST_SET_MIB);
}

static const struct pattern *keep(struct pattern_set *set, struct pattern *pattern)
{
    if (pattern == NULL)
        return NULL;
    size_t compiled;
    ENSURE(pcre2_pattern_info(pattern->code, PCRE2_INFO_SIZE, &compiled) == 0);
    set->size += sizeof(*pattern) + pattern->size + compiled;
    pattern->next = set->first;
    return set->first = pattern;
}

const struct pattern *pattern_set_add(struct pattern_set *set, struct bytes expression,
                                      struct error *error)
{
    return has_room(set, error) ? keep(set, pattern_compile(expression, error)) : NULL;
}

const struct pattern *pattern_set_add_spanning(struct pattern_set *set, struct bytes expression,
                                               struct error *error)
{
    uint32_t options = PCRE2_NEVER_BACKSLASH_C | PCRE2_DOTALL;
    return has_room(set, error) ? keep(set, compile(expression, options, error)) : NULL;
}

const struct pattern *pattern_set_add_caseless(struct pattern_set *set, struct bytes text,
                                               struct error *error)
{
    return has_room(set, error) ? keep(set, compile(text, PCRE2_LITERAL | PCRE2_CASELESS, error))
                                : NULL;
}

void pattern_set_free(struct pattern_set *set)
{
    while (set->first != NULL) {
        struct pattern *pattern = set->first;
        set->first = pattern->next;
        pattern_free(pattern);
    }
    set->size = 0;
}

static int measure_distance(pcre2_callout_block *block, void *context)
{
    struct meter *meter = context;
    meter->distance += block->current_position - MIN(block->current_position, meter->position);
    meter->position = block->current_position;
    return meter->distance > meter->most ? PCRE2_ERROR_MATCHLIMIT : 0;
}

/*
 * The pattern with a call to the meter before each item, which is too slow and too large to keep.
 * One that has no room for the calls must step back over what it passed, which counts as steps.
 */
static pcre2_code *compile_metered(const struct pattern *pattern)
{
    static const uint32_t ways[] = {PCRE2_AUTO_CALLOUT, PCRE2_NO_AUTO_POSSESS};
    pcre2_code *code = NULL;
    for (size_t i = 0; code == NULL && i < COUNT_OF(ways); i++) {
        int cause;
        PCRE2_SIZE offset;
        code = pcre2_compile(pattern->expression, pattern->size, pattern->options | ways[i], &cause,
                             &offset, NULL);
    }
    return code;
}

/* Fills `groups`, unless it is NULL, if the text matches. */
static enum match match(const struct pattern *pattern, struct bytes text, struct bytes *groups)
{
    pcre2_match_data *found = pcre2_match_data_create(GROUP_COUNT, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    if (found == NULL || limits == NULL)
        memory_exhausted();
    uint32_t steps = STEPS_FOR_ANY_TEXT + STEPS_PER_BYTE * (uint32_t)text.size;
    struct meter meter = {.most = (size_t)steps * DISTANCE_PER_STEP};
    pcre2_set_match_limit(limits, steps);
    pcre2_set_heap_limit(limits, MOST_HEAP_KIB);
    pcre2_set_callout(limits, measure_distance, &meter);

    bool may_wander = text.size > LONGEST_UNMETERED_TEXT && !(pattern->options & PCRE2_LITERAL);
    pcre2_code *metered = may_wander ? compile_metered(pattern) : NULL;
    int result =
        pcre2_match(metered ? metered : pattern->code, text.size ? text.data : (PCRE2_SPTR) "",
                    text.size, 0, PCRE2_NO_UTF_CHECK, found, limits);
    /* 0 means more groups than there is room for. */
    for (int i = 0; groups != NULL && i < (result == 0 ? GROUP_COUNT : result); i++) {
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(found) + 2 * i;
        if (ends[0] < ends[1])
            groups[i] = bytes_at(text.data + ends[0], ends[1] - ends[0]);
    }
    pcre2_code_free(metered);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(found);
    if (result == PCRE2_ERROR_NOMATCH)
        return MATCH_NO;
    return result < 0 ? MATCH_UNDECIDED : MATCH_YES;
}

static struct bytes as_utf8(struct bytes text, struct buffer *converted)
{
    if (utf8_is_valid(text))
        return text;
    for (size_t i = 0; i < text.size; i++)
        utf8_append(converted, text.data[i]);
    return buffer_bytes(converted);
}

enum match pattern_match(const struct pattern *pattern, struct bytes text)
{
    struct buffer converted = {0};
    enum match result = match(pattern, as_utf8(text, &converted), NULL);
    buffer_free(&converted);
    return result;
}

bool pattern_accepts(const struct pattern *pattern, struct bytes replacement, struct error *error)
{
    uint32_t last_group;
    ENSURE(pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &last_group) == 0);
    for (size_t i = 0; i < replacement.size; i++) {
        if (replacement.data[i] != '$')
            continue;
        uint8_t next = ++i < replacement.size ? replacement.data[i] : 0;
        if (next == '$')
            continue;
        if (next < '0' || next > '9')
            return FAIL(error, ERROR_INVALID,
                        "a group number must follow $; write $$ for a dollar");
        if ((uint32_t)(next - '0') > last_group)
            return FAIL(error, ERROR_INVALID, "the pattern has no group $%c", next);
    }
    return true;
}

struct bytes pattern_expand(const struct pattern *pattern, struct bytes text,
                            struct bytes replacement, struct arena *arena)
{
    struct bytes groups[GROUP_COUNT] = {0};
    struct buffer converted = {0}, out = {0};
    match(pattern, as_utf8(text, &converted), groups);
    for (size_t at = 0; at < replacement.size && out.size <= LONGEST_EXPANSION; at++) {
        if (replacement.data[at] != '$' || replacement.data[++at] == '$')
            buffer_append_u8(&out, replacement.data[at]);
        else
            buffer_append(&out, groups[replacement.data[at] - '0']);
    }
    struct bytes expanded = {0};
    if (out.size <= LONGEST_EXPANSION)
        expanded = arena_copy(arena, buffer_bytes(&out));
    buffer_free(&converted);
    buffer_free(&out);
    return expanded;
}
