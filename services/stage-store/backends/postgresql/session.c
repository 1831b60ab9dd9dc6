#include "backends/postgresql/session.h"

#include "backends/postgresql/migration.h"
#include "backends/postgresql/values.h"
#include "base/log.h"
#include "base/random.h"
#include "config/settings.h"

#include <endian.h>
#include <inttypes.h>
#include <poll.h>

#define OWNER_CHECK "OWNER_CHECK"

#define LOCK_RETRY_INTERVAL (SECOND / 20)
#define LOCK_GRACE (2 * SECOND) /* for the server to finish what a killed owner had sent */
#define LOCK_WAIT (15 * SECOND) /* by when the timeouts below have ended a vanished owner */

enum {
    OLDEST_SERVER = 14
}; /* for idle_session_timeout */

/*
 * Set on the session, so that neither the role's defaults nor a reload of the server's can change
 * them. A stronger synchronous_commit is kept. schema.c has the reasons for the planner's.
 */
static const char configure[] =
    "SELECT count(set_config(name, value, false)) FROM (VALUES"
    " ('search_path', quote_ident($1)),"
    " ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),"
    " ('default_transaction_isolation', 'read committed'),"
    " ('statement_timeout', '2500ms'),"
    " ('idle_session_timeout', '10s'), ('idle_in_transaction_session_timeout', '10s'),"
    " ('tcp_user_timeout', '10s'), ('tcp_keepalives_idle', '5s'),"
    " ('tcp_keepalives_interval', '1s'), ('tcp_keepalives_count', '5'),"
    " ('plan_cache_mode', 'force_generic_plan'), ('jit', 'off'),"
    " ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_sort', 'off'),"
    " ('max_parallel_workers_per_gather', '0')"
    ") AS settings (name, value)";

/* The other sessions that hold an advisory lock. */
#define HOLDERS(key)                                                                     \
    "(SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1" \
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"   \
    " AND (classid::bigint << 32 | objid::bigint) = " key " AND pid != pg_backend_pid())"

static const char end_stale_sessions[] =
    "SELECT pg_terminate_backend(pid) FROM " HOLDERS("$1") " AS stale";

/*
 * How many milliseconds ago a rival that holds the lock began its last statement, or -1 if there is
 * no rival. Another role's activity is hidden, and counts as recent.
 */
static const char measure_rival_silence[] =
    "SELECT coalesce(min(greatest(0, extract(epoch FROM now() - query_start) * 1000)), -1)::bigint"
    " FROM pg_stat_activity WHERE pid IN " HOLDERS("$1") " AND pid NOT IN " HOLDERS("$2");

/* By the clock, so that a schema that was restored or made anew does not repeat an epoch. */
static const char raise_epoch[] =
    "UPDATE owner SET epoch = greatest(epoch + 1, extract(epoch FROM now()) * 1000000)"
    " RETURNING epoch";

static const char *keep(struct session *session, const char *text)
{
    return text != NULL ? arena_string(&session->arena, bytes_of(text)) : NULL;
}

void session_init(struct session *session, const struct settings *settings)
{
    *session = (struct session){.must_exist = settings->storage.must_exist};
    session->url = keep(session, settings->storage.postgresql.url);
    session->password = keep(session, settings->storage.postgresql.password);
    session->schema = keep(session, settings->storage.postgresql.schema);

    /* Every release must derive the same lock from a schema's name. */
    uint64_t lock = bytes_hash(bytes_of(session->schema), bytes_hash(BYTES("sendium"), 0));
    session->lock = arena_format(&session->arena, "%" PRIu64, lock >> 1);
    session->mark = arena_format(&session->arena, "%" PRIu64, random_seeded_by_kernel().state >> 1);
}

void session_free(struct session *session)
{
    connection_close(&session->connection);
    arena_free(&session->arena);
}

static bool set_up(struct session *session, struct error *error)
{
    struct connection *connection = &session->connection;
    int version = PQserverVersion(connection->handle) / 10000;
    if (version < OLDEST_SERVER)
        return FAIL(error, ERROR_UNSUPPORTED, "PostgreSQL %d is too old; version %d is needed",
                    version, OLDEST_SERVER);
    connection_queue(connection, configure, PARAMETERS(session->schema));
    connection_queue(connection, "SELECT pg_advisory_lock_shared($1)", PARAMETERS(session->mark));
    connection_queue(connection, end_stale_sessions, PARAMETERS(session->mark));
    return connection_run(connection, error);
}

/*
 * A living owner touches the store every second, so a holder that still begins statements is one.
 * A silent holder has died or vanished, and is waited for.
 */
static bool take_lock(struct session *session, struct error *error)
{
    struct connection *connection = &session->connection;
    for (int64_t began = clock_monotonic();; poll(NULL, 0, LOCK_RETRY_INTERVAL)) {
        int64_t waited = clock_monotonic() - began, taken, silence;
        if (!connection_ask(connection, "SELECT pg_try_advisory_lock($1)::integer",
                            PARAMETERS(session->lock), &taken, error))
            return false;
        if (taken)
            return true;
        if (!connection_ask(connection, measure_rival_silence,
                            PARAMETERS(session->lock, session->mark), &silence, error))
            return false;
        if (silence >= 0 && (silence < waited - LOCK_GRACE || waited > LOCK_WAIT))
            return FAIL(error, ERROR_OWNERSHIP,
                        "another process owns the PostgreSQL schema \"%s\"; only one stage-store "
                        "may use it at a time",
                        session->schema);
        if (waited > LOCK_WAIT)
            return FAIL(error, ERROR_UNAVAILABLE, "PostgreSQL has not ended our earlier session");
    }
}

static bool confirm_epoch(struct session *session, struct error *error)
{
    int64_t epoch;
    if (!connection_ask(&session->connection, "SELECT epoch FROM owner", NULL, &epoch, error))
        return false;
    if (epoch > session->epoch)
        return FAIL(error, ERROR_OWNERSHIP,
                    "another process has taken over the PostgreSQL schema \"%s\"", session->schema);
    return epoch == session->epoch ||
           FAIL(error, ERROR_CORRUPT,
                "the PostgreSQL schema \"%s\" has been replaced by an older copy; restart the "
                "stage-store to go on from that copy",
                session->schema);
}

static bool prepare_owner_check(struct session *session, struct error *error)
{
    const Oid types[] = {value_oid(SQL_INTEGER, false), value_oid(SQL_FLAG, false)};
    connection_queue_prepare(&session->connection, OWNER_CHECK, "SELECT require_owner($1, $2)",
                             types, COUNT_OF(types));
    return connection_run(&session->connection, error);
}

static bool warn_of_unsafe_server(struct session *session, struct error *error)
{
    int64_t syncs;
    if (!connection_ask(&session->connection, "SELECT current_setting('fsync')::boolean::integer",
                        NULL, &syncs, error))
        return false;
    if (!syncs)
        log_warning("PostgreSQL runs with fsync=off: a power cut can lose acknowledged messages");
    return true;
}

bool session_connect(struct session *session, struct error *error)
{
    struct connection *connection = &session->connection;
    bool first = session->epoch == 0;
    bool done = connection_open(connection, session->url, session->password, error) &&
                set_up(session, error) && take_lock(session, error) &&
                (first ? migration_apply_all(connection, session->must_exist, error)
                       : confirm_epoch(session, error)) &&
                migration_validate(connection, error) && prepare_owner_check(session, error) &&
                warn_of_unsafe_server(session, error) &&
                (!first || connection_ask(connection, raise_epoch, NULL, &session->epoch, error));
    if (!done)
        connection_close(connection);
    return done;
}

void session_queue_owner_check(struct session *session, bool writing)
{
    uint64_t epoch = htobe64((uint64_t)session->epoch);
    char flag = (char)writing;
    struct binary_parameters parameters = {
        .values = {(const char *)&epoch, &flag}, .sizes = {sizeof(epoch), 1}, .count = 2};
    connection_queue_prepared(&session->connection, OWNER_CHECK, &parameters);
}
