/* The layer that gathers the log's writes, under connections as the backend opens them. */
#include "backends/file/database.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define ROWS(count)                                                                         \
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #count ")" \
    " INSERT INTO journal (entry) SELECT printf('%.3000c', 'x') FROM n;"
#define WHOLE_ROWS "SELECT count(*) FROM journal WHERE entry = printf('%.3000c', 'x')"

static char directory[] = "/tmp/sendium-gather-XXXXXX";
static char path[sizeof(directory) + 8];
static sqlite3 *owner;
static struct error error;

static void set_up(void)
{
    cr_assert_not_null(mkdtemp(directory));
    snprintf(path, sizeof(path), "%s/db", directory);
    owner = database_open(path, &error);
    cr_assert_not_null(owner, "%s", error.text);
    /* So that a transaction writes pages to the log, and reads them back, before it commits. */
    cr_assert(database_execute(owner, "PRAGMA cache_size = 5", &error));
}

static void tear_down(void)
{
    sqlite3_close(owner);
    unlink(path);
    rmdir(directory);
}

TestSuite(gather, .init = set_up, .fini = tear_down);

static int64_t count_rows(sqlite3 *database)
{
    int64_t count;
    cr_assert(database_ask(database, WHOLE_ROWS, &count, &error), "%s", error.text);
    return count;
}

/* Through SQLite's own layer, which sees only what has reached the files. */
static int64_t count_rows_from_outside(void)
{
    sqlite3 *reader;
    cr_assert_eq(sqlite3_open(path, &reader), SQLITE_OK);
    int64_t count = count_rows(reader);
    sqlite3_close(reader);
    return count;
}

Test(gather, a_transaction_reads_what_it_wrote_and_others_see_it_once_committed)
{
    cr_assert(database_execute(owner, "BEGIN;" ROWS(50), &error));
    cr_assert_eq(count_rows(owner), 50);
    cr_assert(database_execute(owner, ROWS(9) "ROLLBACK;" ROWS(1), &error));
    cr_assert_eq(count_rows_from_outside(), 1);
    cr_assert(database_execute(owner, ROWS(300), &error));
    cr_assert_eq(count_rows_from_outside(), 301);
}

Test(gather, a_write_that_fails_late_fails_its_own_commit_and_no_other)
{
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = 48 * 1024; /* within the first piece */
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);

    cr_assert(database_execute(owner, "PRAGMA cache_size = 100", &error));
    cr_assert_not(database_execute(owner, ROWS(12), &error));
    cr_assert(database_execute(owner, ROWS(2), &error), "%s", error.text);
    cr_assert_eq(count_rows_from_outside(), 2);
}

static sqlite3_vfs *usual;

static int open_without_safe_overwrite(sqlite3_vfs *vfs, const char *name, sqlite3_file *file,
                                       int flags, int *granted)
{
    (void)vfs;
    int status = usual->xOpen(usual, name, file, flags, granted);
    if (status == SQLITE_OK)
        file->pMethods->xFileControl(file, SQLITE_FCNTL_POWERSAFE_OVERWRITE, &(int){0});
    return status;
}

/* As a SQLite that was built with SQLITE_POWERSAFE_OVERWRITE=0. */
static void set_up_with_padding(void)
{
    static sqlite3_vfs padding;
    usual = sqlite3_vfs_find(NULL);
    padding = *usual;
    padding.zName = "padding";
    padding.xOpen = open_without_safe_overwrite;
    cr_assert_eq(sqlite3_vfs_register(&padding, true), SQLITE_OK);
    set_up();
}

Test(padded_log, others_see_the_whole_of_each_commit, .init = set_up_with_padding,
     .fini = tear_down)
{
    for (int count = 1; count <= 5; count++) {
        cr_assert(database_execute(owner, ROWS(1), &error));
        cr_assert_eq(count_rows_from_outside(), count);
    }
}
