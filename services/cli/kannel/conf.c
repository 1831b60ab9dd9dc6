#include "kannel/conf.h"

#include "base/utf8.h"
#include "syntax/text_file.h"

#include <ctype.h>

enum {
    GROUP_MOST_SETTINGS = 1000,
    MOST_VALUES = 200000,
    NAME_LONGEST = 64,
};

static bool is_continued(struct bytes line)
{
    return bytes_ends_with(line, BYTES("\\")) && !bytes_ends_with(line, BYTES("\\\\"));
}

/* Kannel joins lines before it trims them or looks for a comment. Returns how many it took. */
static unsigned take_line(struct bytes *rest, struct buffer *joined)
{
    unsigned count = 0;
    buffer_clear(joined);
    for (struct bytes line; bytes_split(rest, BYTES("\n"), &line);) {
        count++;
        buffer_append(joined, bytes_head(line, line.size - is_continued(line)));
        if (!is_continued(line))
            break;
    }
    return count;
}

/* Between quotation marks, only a backslash and a quotation mark can be escaped. */
static const char *unquote(struct bytes value, struct arena *arena)
{
    if (value.size < 2 || value.data[0] != '"' || value.data[value.size - 1] != '"')
        return arena_string(arena, value);
    char *text = arena_allocate(arena, value.size, 1);
    for (size_t from = 1, to = 0, end = value.size - 1; from < end; from++) {
        if (value.data[from] == '\\' && from + 1 < end && strchr("\\\"", value.data[from + 1]))
            from++;
        text[to++] = (char)value.data[from];
    }
    return text;
}

/* Names are shown to the operator, so nothing else may pass for one. */
static bool is_name(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum(text.data[i]) && text.data[i] != '-' && text.data[i] != '_')
            return false;
    return text.size > 0 && text.size <= NAME_LONGEST;
}

/* Kannel refuses these. Dropped as unknown, a restriction written so would be lost. */
static bool has_capitals(const char *name)
{
    return strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != NULL;
}

static bool is_ascii(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] >= 0x80)
            return false;
    return true;
}

static void end_group(struct kannel_conf *conf)
{
    if (conf->open.type != NULL)
        *ARRAY_ADD(&conf->arena, conf->groups) = conf->open;
    else if (conf->open.settings.count > 0)
        problems_error(conf->problems, conf->open.settings.items[0].place,
                       "%s is in no group: a blank line ends a group, even with spaces in it, and "
                       "each needs a line such "
                       "as group = smsc",
                       conf->open.settings.items[0].name);
    conf->open = (struct kannel_group){0};
}

static void name_group(struct kannel_conf *conf, const struct kannel_setting *setting)
{
    if (conf->open.type != NULL) {
        problems_error(conf->problems, setting->place,
                       "a blank line must come before a group, or Kannel merges it with the last");
        end_group(conf);
    }
    if (!is_name(bytes_of(setting->value)) || has_capitals(setting->value))
        problems_error(
            conf->problems, setting->place,
            "a group's type is one word in lower case, alone on its line: group = smsc%s",
            text_hint_on(bytes_of(setting->value)));
    conf->open.type = setting->value;
}

static void parse_setting(struct kannel_conf *conf, struct bytes line, struct place place,
                          bool is_utf8)
{
    struct bytes name = {0};
    if (!bytes_split(&line, BYTES("="), &name) || line.data == NULL || !is_name(bytes_trim(name))) {
        problems_error(conf->problems, place,
                       "expected name = value, a comment that starts with #, or a blank line%s",
                       text_hint_on(name));
        return;
    }
    struct kannel_setting setting = {
        .name = arena_string(&conf->arena, bytes_trim(name)),
        .value = unquote(bytes_trim(line), &conf->arena),
        .place = place,
        .recoded = !is_utf8 && !is_ascii(line),
    };
    if (has_capitals(setting.name))
        problems_error(conf->problems, place, "Kannel takes %s only in lower case", setting.name);
    if (strcmp(setting.name, "include") == 0) {
        if (conf->include != NULL)
            conf->include(conf, setting.value, place);
        else
            problems_error(conf->problems, place, "no file can be included here");
        return;
    }
    if (strcmp(setting.name, "group") == 0)
        name_group(conf, &setting);
    if (conf->open.settings.count < GROUP_MOST_SETTINGS)
        *ARRAY_ADD(&conf->arena, conf->open.settings) = setting;
    else
        problems_error(conf->problems, place, "the group has over %d settings",
                       GROUP_MOST_SETTINGS);
}

static bool count_values(struct kannel_conf *conf, struct bytes line, struct place place)
{
    conf->values++;
    for (size_t i = 0; i < line.size; i++)
        conf->values += line.data[i] == ';' || line.data[i] == ',';
    if (conf->values > MOST_VALUES)
        problems_error(conf->problems, place,
                       "the files have over %d settings and entries of lists", MOST_VALUES);
    return conf->values <= MOST_VALUES;
}

void kannel_conf_parse(struct kannel_conf *conf, const char *name, struct bytes content)
{
    struct bytes rest;
    if (!text_file_decode(name, content, &conf->arena, &rest, conf->problems))
        return;
    bool is_utf8 = utf8_is_valid(content);
    struct buffer joined = {0};
    struct place place = {name, 1};
    for (unsigned taken; conf->values <= MOST_VALUES && (taken = take_line(&rest, &joined)) > 0;
         place.line += taken) {
        struct bytes line = bytes_trim(buffer_bytes(&joined));
        if (line.size == 0)
            end_group(conf);
        else if (line.data[0] != '#' && count_values(conf, line, place))
            parse_setting(conf, line, place, is_utf8);
    }
    end_group(conf);
    buffer_free(&joined);
}
