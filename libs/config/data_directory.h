/*
 * Keeps a configuration and its store together. A relative data path names another directory from
 * each working directory, and a start there would make an empty store and strand the queue.
 *
 * So a stage-store that has started leaves a note of its data directory beside the configuration.
 * Where there is no note, because the directory is read-only or an earlier release ran, a relative
 * path is also tried from the configuration's directory and from each one above it.
 */
#pragma once

#include "base/buffer.h"
#include "config/config.h"

/* ERROR_INVALID, naming both directories, if the configuration has a store elsewhere. */
MUST_CHECK bool data_directory_check(const struct config *config, struct error *error);

/* Leaves the note, if it can. */
void data_directory_note(const struct config *config);

/* For a command: a relative path, and the socket in it, come to mean what the note says. */
void data_directory_follow(struct config *config);

/* Where the gateway ran, or may run, if that is not the configured directory; else NULL. */
const char *data_directory_elsewhere(const struct config *config, struct arena *arena);

/* Appends to a new smsg.properties the lines that name `data` in the working directory. */
MUST_CHECK bool data_directory_compose(struct buffer *properties, struct error *error);
