#include "config/data_directory.h"

#include "base/file.h"
#include "syntax/properties.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define NOTE_NAME ".data-directory"

/* What the stage-store's file engine and its guard leave in a data directory. */
#define DATABASE_NAME "sendium.db"
#define MARKER_NAME "storage.marker"

static const char *in_directory(struct arena *arena, const char *directory, const char *name)
{
    return arena_format(arena, "%s/%s", directory, name);
}

static bool holds(struct arena *arena, const char *directory, const char *name)
{
    return access(in_directory(arena, directory, name), F_OK) == 0;
}

static bool holds_a_store(struct arena *arena, const char *directory)
{
    return holds(arena, directory, DATABASE_NAME) || holds(arena, directory, MARKER_NAME);
}

static bool is_same_directory(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* The absolute path of the directory that smsg.properties is in. */
static const char *home_of(const struct config *config, struct arena *arena)
{
    const char *path = config->paths.properties, *slash = strrchr(path, '/');
    const char *given =
        slash ? arena_string(arena, bytes_at(path, (size_t)(slash - path) + 1)) : ".";
    char resolved[PATH_MAX];
    return realpath(given, resolved) ? arena_string(arena, bytes_of(resolved)) : given;
}

/* Configurations may share a directory, if SMSG_PROPERTIES_FILE_PATH tells them apart. */
static const char *note_path(const struct config *config, struct arena *arena)
{
    const char *path = config->paths.properties, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *note = in_directory(arena, home_of(config, arena), NOTE_NAME);
    return strcmp(name, "smsg.properties") == 0 ? note : arena_format(arena, "%s-%s", note, name);
}

struct note {
    const char *data;     /* NULL if there is no note, or its directory has gone */
    const char *home;     /* of the configuration that left it */
    const char *relative; /* the data path as it was written then; "" if it was absolute */
};

/* A line for each field. */
static struct note read_note(const struct config *config, struct arena *arena)
{
    struct note note = {0};
    struct buffer text = {0};
    struct error error;
    struct bytes rest = {0}, data, home, relative;
    if (file_read(note_path(config, arena), 3 * (size_t)PATH_MAX, &text, &error))
        rest = buffer_bytes(&text);
    if (bytes_split(&rest, BYTES("\n"), &data) && bytes_split(&rest, BYTES("\n"), &home) &&
        bytes_split(&rest, BYTES("\n"), &relative))
        note = (struct note){arena_string(arena, data), arena_string(arena, home),
                             arena_string(arena, relative)};
    buffer_free(&text);
    return note.data != NULL && access(note.data, F_OK) == 0 ? note : (struct note){0};
}

/* A copy of a configuration may be another gateway's, so the note that came with it is a hint. */
static bool is_own(struct note note, const struct config *config, struct arena *arena)
{
    return note.data != NULL && (is_same_directory(note.home, home_of(config, arena)) ||
                                 !holds(arena, note.home, NOTE_NAME));
}

static const char *find_above(const struct config *config, struct arena *arena)
{
    for (struct bytes above = bytes_of(home_of(config, arena)); above.size > 0;) {
        const char *candidate =
            in_directory(arena, arena_string(arena, above), config->paths.relative_data);
        if (holds_a_store(arena, candidate))
            return candidate;
        const uint8_t *slash = memrchr(above.data, '/', above.size);
        above.size = slash ? (size_t)(slash - above.data) : 0;
    }
    return NULL;
}

const char *data_directory_elsewhere(const struct config *config, struct arena *arena)
{
    const char *configured = config->settings.storage.path;
    struct note note = read_note(config, arena);
    if (is_own(note, config, arena))
        return is_same_directory(note.data, configured) ? NULL : note.data;
    if (config->paths.relative_data == NULL || holds_a_store(arena, configured))
        return NULL;
    return note.data != NULL && holds_a_store(arena, note.data) ? note.data
                                                                : find_above(config, arena);
}

/* An absolute path is the operator's choice, which stands if it makes no new store. */
static bool is_deliberate_move(const struct config *config, const char *former, struct arena *arena)
{
    const struct settings *settings = &config->settings;
    bool stays_in_postgresql = settings->profile.receipts == BACKEND_POSTGRESQL &&
                               settings->profile.pending != BACKEND_FILE &&
                               !holds(arena, former, DATABASE_NAME);
    return config->paths.relative_data == NULL &&
           (stays_in_postgresql || holds_a_store(arena, settings->storage.path));
}

bool data_directory_check(const struct config *config, struct error *error)
{
    struct arena arena = {0};
    const char *former = data_directory_elsewhere(config, &arena);
    bool passes = former == NULL || !holds_a_store(&arena, former) ||
                  is_deliberate_move(config, former, &arena);
    if (!passes) {
        const char *note = note_path(config, &arena);
        error_set(error, ERROR_INVALID,
                  "this configuration has a store in %s, and using %s would make a second one and "
                  "strand what the first holds. Set sendium.storage.file.path=%s, or move that "
                  "directory while the gateway is stopped. To leave it behind on purpose, %sgive "
                  "the new directory as an absolute path",
                  former, config->settings.storage.path, former,
                  access(note, F_OK) == 0 ? arena_format(&arena, "remove %s and ", note) : "");
    }
    arena_free(&arena);
    return passes;
}

static bool keep_note(const char *path, const char *text, struct error *error)
{
    struct buffer old = {0};
    bool same = file_read(path, strlen(text), &old, error) && bytes_is(buffer_bytes(&old), text);
    buffer_free(&old);
    return same || file_replace(path, bytes_of(text), error);
}

void data_directory_note(const struct config *config)
{
    struct arena arena = {0};
    const char *data = config->settings.storage.path, *relative = config->paths.relative_data;
    const char *text = arena_format(&arena, "%s\n%s\n%s\n", data, home_of(config, &arena),
                                    relative ? relative : "");
    struct error error;
    if (!keep_note(note_path(config, &arena), text, &error) && relative != NULL &&
        profile_is_durable(&config->settings.profile))
        log_warning("the data directory depends on the working directory, and no note of it can be "
                    "kept (%s); set sendium.storage.file.path=%s",
                    error.text, data);
    arena_free(&arena);
}

static bool fits_a_socket(const char *directory)
{
    return strlen(directory) + strlen("/rpc.sock") < sizeof(((struct sockaddr_un *)0)->sun_path);
}

void data_directory_follow(struct config *config)
{
    struct settings *settings = &config->settings;
    const char *relative = config->paths.relative_data;
    struct note note = read_note(config, &config->arena);
    if (relative == NULL || !is_own(note, config, &config->arena) ||
        strcmp(note.relative, relative) != 0 ||
        is_same_directory(note.data, settings->storage.path))
        return;
    settings->storage.path = note.data;
    if (config->paths.socket_is_in_data)
        settings->rpc.url = arena_format(&config->arena, "ipc://%s/rpc.sock", note.data);
}

bool data_directory_compose(struct buffer *properties, struct error *error)
{
    char working[PATH_MAX];
    if (getcwd(working, sizeof(working)) == NULL)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot tell the working directory: %s",
                    strerror(errno));
    char *data = string_format("%s/data", strcmp(working, "/") == 0 ? "" : working);
    properties_append(properties, "sendium.storage.file.path", data);
    if (!fits_a_socket(data))
        buffer_append_string(properties, "# That path is too long for a socket. This one works "
                                         "only from the directory above it.\n"
                                         "sendium.rpc.url=ipc://data/rpc.sock\n");
    free(data);
    return true;
}
