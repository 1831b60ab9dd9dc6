/*
 * The kernel's events prompt a look, and tell whether a writer has a file open, which libuv's own
 * watcher does not. Whether anything changed is decided by what stat says of the files, so it does
 * not matter which of the many ways to replace a file was used.
 */
#include "service/file_watch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "service/watched_file.h"

#include <errno.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GATHER_TIME = 20,           /* one save makes many events */
    POLL_INTERVAL = 2 * SECOND, /* only if the kernel refuses to watch */
    EVENTS = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE |
             IN_DELETE_SELF | IN_MOVE_SELF,
};

/* Something that the kernel watches for the sake of one file. */
struct lookout {
    int descriptor;
    const char *name;          /* the next step, if it is a directory; "" for the file itself */
    struct watched_file *file; /* if that step is the file; else NULL */
};

struct lookouts {
    struct lookout *items;
    size_t count;
    struct arena arena;
};

struct file_watch {
    uv_timer_t timer;
    uv_poll_t poll;
    int events; /* inotify's descriptor, or -1 */
    void (*changed)(void *context);
    void *context;
    ARRAY(struct watched_file) files; /* on the heap */
    struct lookouts lookouts;
    bool polling;
    bool asked;
};

static void on_timer(uv_timer_t *timer);

static void look_in(struct file_watch *watch, int64_t delay)
{
    if (!uv_is_active((uv_handle_t *)&watch->timer) ||
        uv_timer_get_due_in(&watch->timer) > (uint64_t)delay)
        uv_timer_start(&watch->timer, on_timer, (uint64_t)delay, 0);
}

static void fall_back_on_polling(struct file_watch *watch, const char *path)
{
    if (!watch->polling)
        log_warning("cannot watch %s (%s); looking for changes every 2 s instead", path,
                    strerror(errno));
    watch->polling = true;
}

static void add_lookout(struct file_watch *watch, const char *path, const char *name,
                        struct watched_file *file)
{
    struct lookouts *lookouts = &watch->lookouts;
    int descriptor = inotify_add_watch(watch->events, path, EVENTS);
    if (descriptor >= 0)
        *ARRAY_ADD(&lookouts->arena, *lookouts) =
            (struct lookout){descriptor, arena_string(&lookouts->arena, bytes_of(name)), file};
    else if (errno != ENOENT)
        fall_back_on_polling(watch, path);
}

/* Watches each directory on the path where the next step is last, a link or absent. */
static void add_lookouts_along(struct file_watch *watch, const char *path,
                               struct watched_file *file)
{
    char *step = string_format("%s%s", path[0] == '/' ? "/." : "./", path);
    bool last = true;
    for (char *slash; (slash = strrchr(step, '/')) != NULL && slash != step; last = false) {
        struct stat status;
        bool may_change = last || lstat(step, &status) != 0 || S_ISLNK(status.st_mode);
        *slash = '\0';
        if (may_change)
            add_lookout(watch, step, slash + 1, last ? file : NULL);
    }
    free(step);
}

static bool has_descriptor(const struct lookouts *lookouts, int descriptor)
{
    EACH(lookout, *lookouts) {
        if (lookout->descriptor == descriptor)
            return true;
    }
    return false;
}

/* A watch stays with the file that it was set on, so they are set again after every change. */
static void renew_lookouts(struct file_watch *watch)
{
    if (watch->events < 0)
        return;
    struct lookouts old = watch->lookouts;
    watch->lookouts = (struct lookouts){0};
    EACH(file, watch->files) {
        add_lookout(watch, file->path, "", file);
        add_lookouts_along(watch, file->path, file);
        char *target = realpath(file->path, NULL);
        if (target != NULL)
            add_lookouts_along(watch, target, file);
        free(target);
    }
    EACH(lookout, old) {
        if (!has_descriptor(&watch->lookouts, lookout->descriptor))
            inotify_rm_watch(watch->events, lookout->descriptor);
    }
    arena_free(&old.arena);
}

static void note_writing(struct watched_file *file, uint32_t mask)
{
    if (mask & IN_MODIFY)
        file->written = file->being_written = true;
    if (mask & (IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE))
        file->being_written = false;
    if (mask & IN_MOVED_TO)
        file->written = false;
}

/* A link on the way may be swapped under any name, so only writes to other files are passed over.
 */
static void take_event(struct file_watch *watch, const struct inotify_event *event)
{
    bool matters = !(event->mask & (IN_MODIFY | IN_CLOSE_WRITE | IN_IGNORED));
    EACH(lookout, watch->lookouts) {
        if (lookout->file != NULL && lookout->descriptor == event->wd &&
            strcmp(lookout->name, event->len > 0 ? event->name : "") == 0) {
            note_writing(lookout->file, event->mask);
            matters = true;
        }
    }
    if (matters)
        look_in(watch, GATHER_TIME);
}

static void read_events(struct file_watch *watch)
{
    _Alignas(struct inotify_event) char batch[4096];
    for (ssize_t size;
         watch->events >= 0 && (size = read(watch->events, batch, sizeof(batch))) > 0;) {
        for (const char *at = batch; at < batch + size;) {
            const struct inotify_event *event = (const void *)at;
            take_event(watch, event);
            at += sizeof(*event) + event->len;
        }
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    read_events(poll->data);
}

/* Returns how much longer to wait for a save to end. */
static int64_t look(struct file_watch *watch)
{
    read_events(watch);
    renew_lookouts(watch);
    int64_t now = clock_monotonic(), wait = 0;
    bool differs = false;
    EACH(file, watch->files) {
        int64_t left = watched_file_look(file, watch->asked, now);
        wait = MAX(wait, left);
        differs = differs || file->seen != file->reported;
    }
    if (wait > 0 || watch->polling)
        look_in(watch, wait > 0 ? wait : POLL_INTERVAL);
    if (wait > 0 || !(differs || watch->asked))
        return wait;

    EACH(file, watch->files) {
        file->reported = file->seen;
        file->written = file->being_written = false;
    }
    watch->asked = false;
    watch->changed(watch->context);
    return 0;
}

static void on_timer(uv_timer_t *timer)
{
    look(timer->data);
}

void file_watch_ask(struct file_watch *watch)
{
    watch->asked = true;
    if (look(watch) > 0)
        log_info("a file seems to be in the middle of a save, so the reload waits for it");
}

struct file_watch *file_watch_create(uv_loop_t *loop, void (*changed)(void *context), void *context)
{
    struct file_watch *watch = NEW(struct file_watch);
    *watch = (struct file_watch){.changed = changed, .context = context};
    uv_timer_init(loop, &watch->timer);
    watch->timer.data = watch->poll.data = watch;
    watch->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch->events < 0) {
        fall_back_on_polling(watch, "the configuration");
        return watch;
    }
    ENSURE(uv_poll_init(loop, &watch->poll, watch->events) == 0);
    uv_poll_start(&watch->poll, UV_READABLE, on_readable);
    return watch;
}

static void free_files(struct file_watch *watch)
{
    EACH(file, watch->files)
        watched_file_free(file);
    free(watch->files.items);
}

/* Moves what is known of the file out of the watch's list. False if it is not there. */
static bool take_over(struct file_watch *watch, const char *path, struct watched_file *into)
{
    EACH(file, watch->files) {
        if (file->path != NULL && strcmp(file->path, path) == 0) {
            *into = *file;
            *file = (struct watched_file){0};
            return true;
        }
    }
    return false;
}

void file_watch_follow(struct file_watch *watch, struct config_files files)
{
    struct watched_file *next = memory_allocate(files.count, sizeof(*next));
    for (size_t i = 0; i < files.count; i++) {
        if (!take_over(watch, files.items[i].path, &next[i]))
            watched_file_init(&next[i], &files.items[i]);
    }
    free_files(watch);
    watch->files.items = next;
    watch->files.count = files.count;
    renew_lookouts(watch);
    look_in(watch, GATHER_TIME);
}

bool file_watch_is_current(const struct file_watch *watch)
{
    EACH(file, watch->files) {
        if (file_fingerprint(file->path, 0) != file->reported)
            return false;
    }
    return true;
}

void file_watch_accept(struct file_watch *watch)
{
    EACH(file, watch->files)
        watched_file_accept(file);
}

static void free_watch(uv_handle_t *timer)
{
    struct file_watch *watch = timer->data;
    free_files(watch);
    arena_free(&watch->lookouts.arena);
    free(watch);
}

static void on_poll_closed(uv_handle_t *poll)
{
    struct file_watch *watch = poll->data;
    close(watch->events);
    uv_close((uv_handle_t *)&watch->timer, free_watch);
}

void file_watch_destroy(struct file_watch *watch)
{
    uv_timer_stop(&watch->timer);
    if (watch->events >= 0)
        uv_close((uv_handle_t *)&watch->poll, on_poll_closed);
    else
        uv_close((uv_handle_t *)&watch->timer, free_watch);
}
