#include "faults/engine.h"

#include "backends/sql/journal.h"
#include "faults/disk.h"
#include "world.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <sqlite3.h>

struct engine {
    struct backend_type type;
    struct pending_interface pending;
    struct routed_work_interface routed_work;
    struct receipts_interface receipts;
    struct ledger_interface ledger;
    const struct backend_type *real;
    struct backend *backend; /* while it is open */
    enum engine_fault fault;
    bool severed;

    /* What passes beneath the journal. */
    void (*write)(struct sql_engine *, enum sql_statement, const union sql_value *);
    uint64_t writes;
    bool journal_filled; /* in the present transaction */

    struct image image;
    ARRAY(uint64_t) possible; /* the digests of what it may hold */
    bool in_doubt;            /* which of them it is */
};

static struct engine engines[BACKEND_KIND_COUNT];
static struct engine_activity activity;
static sqlite3 *database; /* the file backend's */
static PGconn *administrator;

static struct engine *engine_of(const struct backend *backend)
{
    return CONTAINER_OF(backend->type, struct engine, type);
}

static struct engine *engine_for(enum stage stage)
{
    return &engines[profile_backend(&world.settings.profile, stage)];
}

static enum backend_kind kind_of(const struct engine *engine)
{
    return (enum backend_kind)(engine - engines);
}

static bool works(const struct backend *backend)
{
    return backend->failure.kind == ERROR_NONE;
}

/* Faults */

void engine_arm(enum stage stage, enum engine_fault fault)
{
    engine_for(stage)->fault = fault;
}

static bool strikes(struct engine *engine, enum engine_fault fault)
{
    if (engine->fault != fault || !works(engine->backend))
        return false;
    trace("fault %d in %s", fault, engine->type.name);
    engine->fault = ENGINE_WORKS;
    world.disturbed = true;
    return true;
}

static void fail_if_armed(struct backend *backend, enum engine_fault fault)
{
    if (!strikes(engine_of(backend), fault))
        return;
    error_set(&backend->failure, ERROR_UNAVAILABLE, "the simulation failed it");
    count(fault == ENGINE_LOSES_ITS_ANSWER ? FIGURE_AMBIGUOUS_COMMITS : FIGURE_FAILED_COMMITS);
}

static void administer(const char *statement)
{
    PGresult *result = PQexec(administrator, statement);
    ENSURE(PQresultStatus(result) != PGRES_FATAL_ERROR);
    PQclear(result);
}

/* It waits for the end, so that what the next statement meets does not depend on timing. */
static void sever(struct engine *engine)
{
    administer("DO $$ BEGIN WHILE (SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity"
               " WHERE usename = user AND pid != pg_backend_pid()) > 0"
               " LOOP PERFORM pg_sleep(0.001), pg_stat_clear_snapshot(); END LOOP; END $$");
    engine->severed = true;
    count(FIGURE_SEVERED);
}

static void read_pending(struct backend *backend, struct message_ids ids, struct arena *arena,
                         struct pending_messages *found)
{
    fail_if_armed(backend, ENGINE_FAILS_TO_READ);
    engine_of(backend)->real->pending->read(backend, ids, arena, found);
}

static void read_work(struct backend *backend, struct message_ids ids, struct arena *arena,
                      struct works *found)
{
    fail_if_armed(backend, ENGINE_FAILS_TO_READ);
    engine_of(backend)->real->routed_work->read(backend, ids, arena, found);
}

static void read_statuses(struct backend *backend, struct message_ids ids, struct arena *arena,
                          struct status_records *found)
{
    fail_if_armed(backend, ENGINE_FAILS_TO_READ);
    engine_of(backend)->real->receipts->read_statuses(backend, ids, arena, found);
}

/* A small disk, which SQLite really runs out of */

enum {
    PAGE_BYTES = 4096,
};

static int keep_number(void *number, int columns, char **values, char **names)
{
    (void)columns, (void)names;
    return !bytes_to_integer(bytes_of(values[0]), number);
}

static int64_t room_on_small_disk(struct backend *backend)
{
    struct engine *engine = engine_of(backend);
    int64_t room = engine->real->room(backend), pages = 0;
    if (kind_of(engine) != BACKEND_FILE || world.disk_size == 0 || !works(backend))
        return room;
    sqlite3_exec(database,
                 "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count",
                 keep_number, &pages, NULL);
    return world.disk_size - pages * PAGE_BYTES - world.settings.storage.reserve;
}

static void limit_disk(void)
{
    const char *limit = arena_format(&world.arena, "PRAGMA max_page_count = %" PRId64,
                                     world.disk_size / PAGE_BYTES);
    sqlite3_exec(database, limit, NULL, NULL, NULL);
}

/* The journal */

static struct sql_engine *sql_of(struct backend *backend)
{
    return CONTAINER_OF(backend, struct sql_engine, backend);
}

static void write_row(struct sql_engine *sql, enum sql_statement statement,
                      const union sql_value *row)
{
    struct engine *engine = engine_of(&sql->backend);
    engine->writes++;
    engine->journal_filled |= statement == SQL_JOURNAL_REMOVE;
    engine->write(sql, statement, row);
}

/* It empties a journal that need not be full. */
static void probe(struct backend *backend)
{
    struct engine *engine = engine_of(backend);
    bool filled = engine->journal_filled;
    engine->real->ledger->probe(backend);
    engine->journal_filled = filled;
}

static void add_status(struct backend *backend, const struct status_record *status)
{
    struct engine *engine = engine_of(backend);
    uint64_t before = engine->writes;
    engine->real->receipts->add_status(backend, status);
    if (!status->finished && engine->writes == before + 1 && !engine->journal_filled)
        count(FIGURE_UNJOURNALLED);
}

/* A run's few messages would never reach the product's own bounds. */
static void watch_journal(struct engine *engine)
{
    struct sql_engine *sql = sql_of(engine->backend);
    engine->write = sql->write;
    sql->write = write_row;
    if (one_in(4))
        return;
    struct journal_bounds bounds;
    bounds.rows = 4 + draw(60);
    bounds.bytes = 2000 + draw(20000);
    bounds.entries = 2 + draw(10);
    bounds.survivors = 1 + draw(4);
    bounds.journals_without_statuses = 1 + draw(8);
    journal_set_bounds(sql, bounds);
}

/* Transactions */

static bool read_image(struct engine *engine)
{
    image_read(&engine->image, engine->backend, engine->real, kind_of(engine));
    return works(engine->backend);
}

static void check_survival(struct engine *engine)
{
    if (!engine->in_doubt || engine->possible.count == 0 || !read_image(engine))
        return;
    EACH(digest, engine->possible) {
        if (*digest == engine->image.digest)
            return;
    }
    violation(RULE_DURABLE, "%s holds neither its last commit nor one that failed since",
              engine->type.name);
}

static void begin(struct backend *backend)
{
    struct engine *engine = engine_of(backend);
    activity.tried = true;
    world.disturbed |= engine->severed;
    engine->journal_filled = false;
    engine->real->begin(backend);
    check_survival(engine);
    fail_if_armed(backend, ENGINE_FAILS_TO_BEGIN);
}

static void note_failure(struct engine *engine)
{
    activity.failed = true;
    engine->in_doubt = true;
}

/*
 * Reading the image makes a backend send the writes that it holds back, which would hide a commit
 * that forgets them. So where nothing can fail, it sometimes commits first.
 */
static void maybe_commit_unseen(struct engine *engine)
{
    struct backend *backend = engine->backend;
    if (!works(backend) || engine->fault != ENGINE_WORKS || engine->severed || disk_is_armed() ||
        disk_state() != DISK_WORKS || one_in(2))
        return;
    engine->real->commit(backend);
    REQUIRE(works(backend), RULE_RECOVER, "a commit failed without a fault: %s",
            backend->failure.text);
    engine->real->begin(backend);
}

static void commit(struct backend *backend)
{
    struct engine *engine = engine_of(backend);
    if (engine->journal_filled)
        count(FIGURE_FULL_JOURNALS);
    maybe_commit_unseen(engine);
    bool is_known = read_image(engine);
    engine->severed &= !is_known;
    fail_if_armed(backend, ENGINE_FAILS_TO_COMMIT);
    if (kind_of(engine) == BACKEND_POSTGRESQL && strikes(engine, ENGINE_LOSES_ITS_SESSION))
        sever(engine);
    bool may_happen = works(backend);
    engine->real->commit(backend);
    fail_if_armed(backend, ENGINE_LOSES_ITS_ANSWER);

    if (works(backend)) {
        engine->possible.count = 0;
        engine->in_doubt = false;
    } else {
        note_failure(engine);
    }
    if (may_happen && (works(backend) || engine->possible.count > 0))
        *ADD(engine->possible) = engine->image.digest;
}

static void rollback(struct backend *backend)
{
    note_failure(engine_of(backend));
    engine_of(backend)->real->rollback(backend);
}

bool engine_damage(struct message_id id)
{
    struct engine *engine = engine_for(STAGE_PENDING);
    struct backend *backend = engine->backend;
    struct pending_messages found = {0};
    begin(backend);
    engine->real->pending->read(backend, (struct message_ids){&id, 1}, &world.arena, &found);
    EACH(message, found) {
        message->sender = arena_copy(&world.arena, message->sender);
        message->envelope = arena_copy(&world.arena, message->envelope);
        ((uint8_t *)message->envelope.data)[draw(message->envelope.size)] ^= 0x10;
        engine->real->pending->complete(backend, id);
        engine->real->pending->admit(backend, message);
    }
    commit(backend);
    return works(backend);
}

/* Opening and closing */

static int note_database(sqlite3 *opened, char **problem, const void *routines)
{
    (void)problem, (void)routines;
    database = opened;
    return SQLITE_OK;
}

static int check_verdict(void *context, int columns, char **values, char **names)
{
    (void)context, (void)columns, (void)names;
    REQUIRE(strcmp(values[0], "ok") == 0, RULE_DURABLE, "the database is damaged: %s", values[0]);
    return 0;
}

static void examine_file(const struct settings *settings)
{
    int status = sqlite3_exec(database, "PRAGMA integrity_check(1)", check_verdict, NULL, NULL);
    REQUIRE(status == SQLITE_OK, RULE_DURABLE, "the database is damaged: %s",
            sqlite3_errstr(status));

    struct error error;
    REQUIRE(engines[BACKEND_FILE].real->open(settings, &error) == NULL &&
                error.kind == ERROR_OWNERSHIP,
            RULE_OWNER, "a second store was not refused the directory");

    /* The product's own interval would give a run few checkpoints to cut short. */
    if (!one_in(4))
        sqlite3_wal_autocheckpoint(database, 10 + (int)draw(200));
    if (world.disk_size > 0)
        limit_disk();
    if (world.plan.never_syncs)
        ENSURE(sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL) == SQLITE_OK);
}

static struct backend *open_engine(enum backend_kind kind, const struct settings *settings,
                                   struct error *error)
{
    struct engine *engine = &engines[kind];
    activity.tried = true;
    engine->backend = engine->real->open(settings, error);
    if (engine->backend == NULL)
        return NULL;
    if (kind == BACKEND_FILE)
        examine_file(settings);
    if (kind != BACKEND_MEMORY)
        watch_journal(engine);
    engine->backend->type = &engine->type;
    return engine->backend;
}

static struct backend *open_memory(const struct settings *settings, struct error *error)
{
    engines[BACKEND_MEMORY].possible.count = 0;
    return open_engine(BACKEND_MEMORY, settings, error);
}

static struct backend *open_file(const struct settings *settings, struct error *error)
{
    return open_engine(BACKEND_FILE, settings, error);
}

static struct backend *open_postgresql(const struct settings *settings, struct error *error)
{
    return open_engine(BACKEND_POSTGRESQL, settings, error);
}

static void close_engine(struct backend *backend)
{
    struct engine *engine = engine_of(backend);
    backend->type = engine->real;
    if (kind_of(engine) != BACKEND_MEMORY)
        sql_of(backend)->write = engine->write;
    engine->real->close(backend);
    engine->backend = NULL;
    engine->in_doubt = true;
}

void engines_crash(void)
{
    /* A backend that has just failed does not tidy up when it is closed. */
    for (enum backend_kind kind = 0; kind < BACKEND_KIND_COUNT; kind++) {
        if (engines[kind].backend != NULL)
            error_set(&engines[kind].backend->failure, ERROR_UNAVAILABLE, "the process died");
    }
}

static void wrap(enum backend_kind kind,
                 struct backend *(*open)(const struct settings *, struct error *))
{
    struct engine *engine = &engines[kind];
    engine->real = backend_type_find(backend_kind_name(kind));
    engine->pending = *engine->real->pending;
    engine->pending.read = read_pending;
    engine->routed_work = *engine->real->routed_work;
    engine->routed_work.read = read_work;
    engine->receipts = *engine->real->receipts;
    engine->receipts.read_statuses = read_statuses;
    engine->receipts.add_status = add_status;
    engine->ledger = *engine->real->ledger;
    engine->ledger.probe = probe;

    engine->type = *engine->real;
    engine->type.open = open;
    engine->type.close = close_engine;
    engine->type.begin = begin;
    engine->type.commit = commit;
    engine->type.rollback = rollback;
    engine->type.room = room_on_small_disk;
    engine->type.pending = &engine->pending;
    engine->type.routed_work = &engine->routed_work;
    engine->type.receipts = &engine->receipts;
    engine->type.ledger = &engine->ledger;
}

void engines_install(void)
{
    wrap(BACKEND_MEMORY, open_memory);
    wrap(BACKEND_FILE, open_file);
    wrap(BACKEND_POSTGRESQL, open_postgresql);
    ENSURE(sqlite3_auto_extension((void (*)(void))note_database) == SQLITE_OK);
    if (world.settings.profile.receipts == BACKEND_POSTGRESQL) {
        administrator = PQconnectdb(world.plan.postgres_url);
        ENSURE(PQstatus(administrator) == CONNECTION_OK);
        administer("SET client_min_messages = error; DROP SCHEMA IF EXISTS simulation CASCADE");
    }
}

const struct backend_type *engine_type(enum stage stage)
{
    return &engine_for(stage)->type;
}

const struct image *engine_image(enum stage stage)
{
    return &engine_for(stage)->image;
}

struct engine_activity engines_take_activity(void)
{
    struct engine_activity taken = activity;
    activity = (struct engine_activity){0};
    return taken;
}
