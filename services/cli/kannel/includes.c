#include "kannel/includes.h"

#include "base/file.h"
#include "base/utf8.h"
#include "syntax/text_file.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

enum {
    INCLUDES_DEEPEST = 64,
    MOST_FILES = 10000,
};

struct reading {
    struct kannel_conf conf;
    const char *directory; /* of the first file */
    unsigned depth;
    size_t size;  /* of all the files together */
    size_t asked; /* how often a file was asked for */
    bool given_up;
    ARRAY(struct stat) files; /* all that have been begun */
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A path as a terminal may be shown it. */
static const char *shown(struct reading *reading, const char *path)
{
    return utf8_printable(&reading->conf.arena, bytes_of(path));
}

/* Kannel too refuses a file that comes twice, whether or not it makes a cycle. */
static bool begin_file(struct reading *reading, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL(error, ERROR_INVALID, "cannot read %s: %s", path, strerror(errno));
    EACH(earlier, reading->files)
        if (is_same_file(earlier, &status))
            return FAIL(error, ERROR_INVALID,
                        "%s has been read already: it is included twice, or in a cycle", path);
    if (reading->depth == INCLUDES_DEEPEST)
        return FAIL(error, ERROR_INVALID, "includes are nested over %d deep", INCLUDES_DEEPEST);
    *ARRAY_ADD(&reading->conf.arena, reading->files) = status;
    return true;
}

/* Counts one more file or entry of a directory, even one that turns out to be bad. */
static bool may_go_on(struct reading *reading, struct place asked_at)
{
    if (!reading->given_up && ++reading->asked > MOST_FILES) {
        problems_error(reading->conf.problems, asked_at, "over %d files are included", MOST_FILES);
        reading->given_up = true;
    }
    return !reading->given_up;
}

static bool load(struct reading *reading, const char *path, struct buffer *content,
                 struct error *error)
{
    if (!begin_file(reading, path, error))
        return false;
    bool read = file_read_or_wait(path, TEXT_FILE_LARGEST, content, error);
    reading->size += content->size;
    reading->given_up = reading->size > TEXT_FILE_LARGEST;
    return read && (!reading->given_up ||
                    FAIL(error, ERROR_INVALID, "with %s the files pass the limit of %d bytes", path,
                         TEXT_FILE_LARGEST));
}

static void read_file(struct reading *reading, const char *path, struct place asked_at)
{
    struct buffer content = {0};
    struct error error;
    if (load(reading, path, &content, &error)) {
        reading->depth++;
        kannel_conf_parse(&reading->conf, shown(reading, path), buffer_bytes(&content));
        reading->depth--;
    } else {
        problems_error(reading->conf.problems, asked_at, "%s", shown(reading, error.text));
    }
    buffer_free(&content);
}

/* Kannel takes every file, hidden ones and backups too, and no subdirectory. */
static void read_directory(struct reading *reading, const char *path, struct place asked_at)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) {
        const char *cause = strerror(errno);
        problems_error(reading->conf.problems, asked_at, "cannot list %s: %s", shown(reading, path),
                       cause);
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *file = arena_format(&reading->conf.arena, "%s/%s", path, entries[i]->d_name);
        struct stat status;
        if (may_go_on(reading, asked_at) && (stat(file, &status) != 0 || S_ISREG(status.st_mode)))
            read_file(reading, file, asked_at);
        free(entries[i]);
    }
    free(entries);
}

/*
 * Kannel starts a relative path at its working directory, which no file records. Ours is tried, and
 * that of the first file.
 */
static bool locate(struct reading *reading, const char **path, struct stat *status,
                   struct error *error)
{
    bool is_relative = **path != '/' && **path != '\0';
    const char *beside = arena_format(&reading->conf.arena, "%s/%s", reading->directory, *path);
    struct stat other;
    bool is_beside = is_relative && stat(beside, &other) == 0;
    if (stat(*path, status) == 0)
        return !is_beside || is_same_file(status, &other) ||
               FAIL(error, ERROR_INVALID,
                    "%s is both in the working directory and in %s; write its whole path", *path,
                    reading->directory);
    if (!is_beside)
        return FAIL(error, ERROR_INVALID, "cannot include \"%s\": %s", *path, strerror(errno));
    *path = beside;
    *status = other;
    return true;
}

static void include(struct kannel_conf *conf, const char *path, struct place place)
{
    struct reading *reading = CONTAINER_OF(conf, struct reading, conf);
    struct stat status;
    struct error error;
    if (!may_go_on(reading, place))
        return;
    if (!locate(reading, &path, &status, &error))
        problems_error(conf->problems, place, "%s", shown(reading, error.text));
    else if (S_ISDIR(status.st_mode))
        read_directory(reading, path, place);
    else if (S_ISREG(status.st_mode))
        read_file(reading, path, place);
    else
        problems_error(conf->problems, place, "%s is neither a file nor a directory",
                       shown(reading, path));
}

bool kannel_conf_read(struct kannel_conf *conf, const char *path, struct problems *problems)
{
    size_t earlier_errors = problems->error_count;
    char *copy = string_copy(path);
    struct reading reading = {
        .conf = {.problems = problems, .include = include},
        .directory = dirname(copy),
    };
    struct place whole = {.file = shown(&reading, path)};
    read_file(&reading, path, whole);
    if (problems->error_count == earlier_errors && reading.conf.groups.count == 0)
        problems_error(problems, whole, "the file has no group; is it a kannel.conf?");
    *conf = reading.conf;
    conf->include = NULL;
    free(copy);
    return problems->error_count == earlier_errors;
}
