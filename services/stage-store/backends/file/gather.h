/*
 * A layer over SQLite's own file system that gathers what is written to the write-ahead log.
 *
 * SQLite writes each page of the log in two system calls. In pieces of 64 KiB the same bytes cost
 * the kernel a fraction of that, and reach the disk in fewer requests. Nothing stays behind a sync,
 * and a commit is shown to other connections only after its sync.
 *
 * A write that fails is reported by a later call, no later than its commit, and that call's
 * transaction must be rolled back. The database file is left alone, as a checkpoint may count its
 * writes as done without one.
 */
#pragma once

/* Its name, for sqlite3_open_v2. The connection must have `synchronous = FULL`. */
const char *gather_file_system(void);
