/*
 * Tells when the configuration's files have changed: written in place, replaced, or reached through
 * a symbolic link that now points elsewhere, which is how Kubernetes updates a volume. A change is
 * reported once no file seems to be in the middle of a save (watched_file.h).
 */
#pragma once

#include "config/config_file.h"

#include <uv.h>

struct file_watch;

/* Watches nothing until file_watch_follow. */
struct file_watch *file_watch_create(uv_loop_t *loop, void (*changed)(void *context),
                                     void *context);
void file_watch_destroy(struct file_watch *watch);

/* Watches these files in place of any others. No change since their fingerprints is missed. */
void file_watch_follow(struct file_watch *watch, struct config_files files);

/* Whether every file is still as it was reported. If not, another report will follow. */
bool file_watch_is_current(const struct file_watch *watch);

/* The files as they were reported are now in force. */
void file_watch_accept(struct file_watch *watch);

/* Reports even if nothing has changed: at once, or when the save in progress has ended. */
void file_watch_ask(struct file_watch *watch);
