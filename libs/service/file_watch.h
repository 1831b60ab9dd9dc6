/*
 * Tells when the configuration's files have changed: written in place, replaced, or reached through
 * a symbolic link that now points elsewhere, which is how Kubernetes updates a volume. A change is
 * reported once the files have been still for a moment, so that a file is not read half written.
 */
#pragma once

#include "config/config.h"

#include <uv.h>

struct file_watch;

/* Watches nothing until file_watch_follow. */
struct file_watch *file_watch_create(uv_loop_t *loop, void (*changed)(void *context),
                                     void *context);
void file_watch_destroy(struct file_watch *watch);

/*
 * Watches these files in place of any others. Call it between reading smsg.properties and reading
 * the other two, and no change is missed.
 */
void file_watch_follow(struct file_watch *watch, const struct config_paths *paths);
