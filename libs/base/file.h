/* Whole small files and private directories. Errors name the path. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/*
 * Appends the file to `content`. ERROR_NOT_FOUND if it is absent, ERROR_INVALID past `limit`. A
 * pipe is refused, as it could hold up a service for ever and cannot be read again.
 */
MUST_CHECK bool file_read(const char *path, size_t limit, struct buffer *content,
                          struct error *error);

/* The same for a command's operand, which may be a pipe. */
MUST_CHECK bool file_read_or_wait(const char *path, size_t limit, struct buffer *content,
                                  struct error *error);

/* Replaces the file with mode 0600. After a crash it holds the old content or the new. */
MUST_CHECK bool file_replace(const char *path, struct bytes content, struct error *error);

/* Makes a new file with mode 0600, or leaves none. ERROR_CONFLICT if the name is taken. */
MUST_CHECK bool file_create(const char *path, struct bytes content, struct error *error);

/* False, with errno set, if some of `content` could not be written. */
MUST_CHECK bool file_write_all(int descriptor, struct bytes content);

/* A hash that changes when the file is written, replaced, made or removed. */
uint64_t file_fingerprint(const char *path, uint64_t seed);

/* Makes the creation, renaming or removal of `path` durable. */
MUST_CHECK bool file_sync_parent(const char *path, struct error *error);

/* Creates the directory and its missing parents with mode 0700. */
MUST_CHECK bool directory_create(const char *path, struct error *error);

/*
 * Locks a directory, or a file that it creates if need be. Returns a descriptor that holds the lock
 * until it is closed or the process dies, or -1: ERROR_OWNERSHIP if the lock is taken.
 */
MUST_CHECK int file_lock(const char *path, struct error *error);

/*
 * Creates a directory and locks it as file_lock does, in order to write there. Root is refused in
 * another user's directory, who could not open the files that root would leave.
 */
MUST_CHECK int directory_claim(const char *path, struct error *error);
