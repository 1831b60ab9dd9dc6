/*
 * The kernel's events only prompt a look. Whether anything changed is decided by what stat says of
 * the files, so it does not matter which of the many ways to replace a file was used.
 */
#include "service/file_watch.h"

#include "base/clock.h"
#include "base/collections.h"
#include "base/file.h"

#include <sys/stat.h>

enum {
    FILE_COUNT = 3,
    SETTLE_TIME = 100,
    POLL_INTERVAL = 2 * SECOND, /* only if the kernel refuses to watch */
};

struct lookout {
    uv_fs_event_t handle;
    struct lookout *next;
};

struct file_watch {
    uv_timer_t timer;
    void (*changed)(void *context);
    void *context;
    char *paths[FILE_COUNT];
    struct lookout *lookouts;
    bool polling;
    uint64_t reported; /* the fingerprint of the files that the owner knows */
    uint64_t seen;     /* at the last look */
};

static void on_timer(uv_timer_t *timer);

/* `properties` is the first file's own fingerprint. */
static uint64_t fingerprint_after(const struct file_watch *watch, uint64_t properties)
{
    uint64_t hash = properties;
    for (size_t i = 1; i < FILE_COUNT; i++)
        hash = file_fingerprint(watch->paths[i], hash);
    return hash;
}

static uint64_t fingerprint(const struct file_watch *watch)
{
    return fingerprint_after(watch, file_fingerprint(watch->paths[0], 0));
}

static void look_in(struct file_watch *watch, uint64_t delay)
{
    if (!uv_is_active((uv_handle_t *)&watch->timer))
        uv_timer_start(&watch->timer, on_timer, delay, 0);
}

static void on_event(uv_fs_event_t *handle, const char *name, int events, int status)
{
    (void)name;
    (void)events;
    (void)status;
    look_in(handle->data, SETTLE_TIME);
}

static void add_lookout(struct file_watch *watch, const char *path)
{
    struct lookout *lookout = NEW(struct lookout);
    uv_fs_event_init(watch->timer.loop, &lookout->handle);
    lookout->handle.data = watch;
    LL_PREPEND(watch->lookouts, lookout);
    int status = uv_fs_event_start(&lookout->handle, on_event, path, 0);
    if (status != 0 && status != UV_ENOENT && !watch->polling) {
        log_warning("cannot watch %s (%s); looking for changes every 2 s instead", path,
                    uv_strerror(status));
        watch->polling = true;
    }
}

/* Watches the file, and each directory on its path where the next step is last, a link or absent.
 */
static void add_lookouts_along(struct file_watch *watch, const char *path)
{
    add_lookout(watch, path);
    char *step = string_format("%s%s", path[0] == '/' ? "/." : "./", path);
    bool last = true;
    for (char *slash; (slash = strrchr(step, '/')) != NULL && slash != step; last = false) {
        struct stat file;
        bool may_change = last || lstat(step, &file) != 0 || S_ISLNK(file.st_mode);
        *slash = '\0';
        if (may_change)
            add_lookout(watch, step);
    }
    free(step);
}

static void free_lookout(uv_handle_t *handle)
{
    free(CONTAINER_OF(handle, struct lookout, handle));
}

static void close_lookouts(struct lookout *lookouts)
{
    for (; lookouts != NULL; lookouts = lookouts->next)
        uv_close((uv_handle_t *)&lookouts->handle, free_lookout);
}

/* A watch stays with the file that it was set on, so they are set again after every change. */
static void renew_lookouts(struct file_watch *watch)
{
    struct lookout *old = watch->lookouts;
    watch->lookouts = NULL;
    for (size_t i = 0; i < FILE_COUNT; i++) {
        add_lookouts_along(watch, watch->paths[i]);
        char *target = realpath(watch->paths[i], NULL);
        if (target != NULL)
            add_lookouts_along(watch, target);
        free(target);
    }
    close_lookouts(old);
}

static void on_timer(uv_timer_t *timer)
{
    struct file_watch *watch = timer->data;
    renew_lookouts(watch);
    uint64_t before = watch->seen;
    watch->seen = fingerprint(watch);
    if (watch->seen != before) {
        look_in(watch, SETTLE_TIME);
        return;
    }
    if (watch->polling)
        look_in(watch, POLL_INTERVAL);
    if (watch->seen != watch->reported) {
        watch->reported = watch->seen;
        watch->changed(watch->context);
    }
}

struct file_watch *file_watch_create(uv_loop_t *loop, void (*changed)(void *context), void *context)
{
    struct file_watch *watch = NEW(struct file_watch);
    uv_timer_init(loop, &watch->timer);
    watch->timer.data = watch;
    watch->changed = changed;
    watch->context = context;
    return watch;
}

void file_watch_follow(struct file_watch *watch, const struct config_paths *paths)
{
    const char *wanted[FILE_COUNT] = {paths->properties, paths->credentials, paths->routing};
    bool same = true;
    for (size_t i = 0; i < FILE_COUNT; i++) {
        same = same && watch->paths[i] != NULL && strcmp(watch->paths[i], wanted[i]) == 0;
        free(watch->paths[i]);
        watch->paths[i] = string_copy(wanted[i]);
    }
    if (same)
        return;
    renew_lookouts(watch);
    watch->reported = fingerprint_after(watch, paths->properties_fingerprint);
    watch->seen = fingerprint(watch);
    if (watch->seen != watch->reported)
        look_in(watch, SETTLE_TIME);
    else if (watch->polling)
        look_in(watch, POLL_INTERVAL);
}

static void free_watch(uv_handle_t *timer)
{
    struct file_watch *watch = timer->data;
    for (size_t i = 0; i < FILE_COUNT; i++)
        free(watch->paths[i]);
    free(watch);
}

void file_watch_destroy(struct file_watch *watch)
{
    close_lookouts(watch->lookouts);
    uv_close((uv_handle_t *)&watch->timer, free_watch);
}
