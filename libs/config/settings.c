#include "config/settings.h"

#include "base/buffer.h"
#include "config/lookup.h"
#include "syntax/restriction.h"

#include <strings.h>
#include <sys/un.h>
#include <unistd.h>

#define SETTING(...) KEY(struct settings, __VA_ARGS__)

static const struct key rows[] = {
    SETTING("sendium.sms.pending.backend", requested_profile.pending, KEY_VERBATIM, NULL),
    SETTING("sendium.sms.router-queue.backend", requested_profile.router_queue, KEY_VERBATIM, NULL),
    SETTING("sendium.sms.routed-work.backend", requested_profile.routed_work, KEY_VERBATIM, NULL),
    SETTING("sendium.dlr.backend", requested_profile.receipts, KEY_VERBATIM, NULL),

    SETTING("sendium.storage.file.path", storage.path, KEY_TEXT, "data"),
    SETTING("sendium.storage.file.reserve", storage.reserve, KEY_SIZE, "256MiB"),
    SETTING("sendium.storage.postgresql.url", storage.postgresql.url, KEY_TEXT, NULL),
    SETTING("sendium.storage.postgresql.password", storage.postgresql.password, KEY_TEXT, NULL),
    SETTING("sendium.storage.postgresql.schema", storage.postgresql.schema, KEY_TEXT, "sendium",
            .most = 63),

    /* The defaults of the first two depend on the profile. */
    SETTING("sendium.sms.pending.capacity", sms.pending_capacity, KEY_INTEGER, NULL, .least = 1),
    SETTING("sendium.dlr.capacity", dlr.capacity, KEY_INTEGER, NULL, .least = 1),
    SETTING("sendium.sms.pending.memory-limit", sms.pending_memory_limit, KEY_SIZE, "512MiB",
            .least = 1),
    SETTING("sendium.idempotency.capacity", sms.idempotency_capacity, KEY_INTEGER, "100000000",
            .least = 1),
    SETTING("sendium.sms.router-queue.capacity", sms.router_queue_capacity, KEY_INTEGER, "10000",
            .least = 1),
    SETTING("sendium.sms.routed-work.capacity", sms.routed_work_capacity, KEY_INTEGER, "1000000",
            .least = 1),
    SETTING("sendium.sms.max-age", sms.max_age, KEY_DURATION, "72h", .least = 1),
    SETTING("sendium.dlr.timeout", dlr.timeout, KEY_DURATION, "72h", .least = 1),
    SETTING("sendium.dlr.retention", dlr.retention, KEY_DURATION, "7d"),
    SETTING("sendium.dlr.unmatched-timeout", dlr.unmatched_timeout, KEY_DURATION, "10m"),

    SETTING("sendium.http.host", http.host, KEY_TEXT, "127.0.0.1"),
    SETTING("sendium.http.port", http.port, KEY_INTEGER, "8080"),
    SETTING("sendium.http.tls.cert", http.tls.cert, KEY_TEXT, NULL),
    SETTING("sendium.http.tls.key", http.tls.key, KEY_TEXT, NULL),
    SETTING("sendium.http.tlvs", http.tlvs, KEY_TLVS, NULL),

    SETTING("sendium.rpc.url", rpc.url, KEY_TEXT, NULL),
    SETTING("sendium.rpc.token", rpc.token, KEY_TEXT, NULL),
    SETTING("sendium.rpc.tls.cert", rpc.tls.cert, KEY_TEXT, NULL),
    SETTING("sendium.rpc.tls.key", rpc.tls.key, KEY_TEXT, NULL),
    SETTING("sendium.rpc.tls.ca", rpc.tls.ca, KEY_TEXT, NULL),
    SETTING("sendium.rpc.lease", rpc.lease, KEY_DURATION, "15s", .least = 100),

    SETTING("sendium.admin.host", admin.host, KEY_TEXT, "127.0.0.1"),
    SETTING("sendium.ingress.admin.port", admin.ingress_port, KEY_INTEGER, "9461"),
    SETTING("sendium.stage-store.admin.port", admin.stage_store_port, KEY_INTEGER, "9462"),
    SETTING("sendium.router.admin.port", admin.router_port, KEY_INTEGER, "9463"),
    SETTING("sendium.dispatcher.admin.port", admin.dispatcher_port, KEY_INTEGER, "9464"),

    /* By line: this host, private, shared or a site's own, link-local, multicast, reserved. */
    SETTING("sendium.callbacks.deny", callbacks.deny, KEY_CIDRS,
            "0.0.0.0/8, 127.0.0.0/8, ::/96, "
            "10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, fc00::/7, "
            "100.64.0.0/10, 64:ff9b:1::/48, fec0::/10, "
            "169.254.0.0/16, fe80::/10, "
            "224.0.0.0/4, ff00::/8, "
            "192.0.0.0/24, 198.18.0.0/15, 240.0.0.0/4, 100::/64, 2001:2::/48"),
    SETTING("sendium.callbacks.allow", callbacks.allow, KEY_CIDRS, NULL),
    SETTING("sendium.callbacks.tls.ca", callbacks.authorities, KEY_TEXT, NULL),
    SETTING("sendium.callbacks.timeout", callbacks.timeout, KEY_DURATION, "20s", .least = 1),
    SETTING("sendium.callbacks.retry.first", callbacks.retry_first, KEY_DURATION, "1s", .least = 1),
    SETTING("sendium.callbacks.retry.longest", callbacks.retry_longest, KEY_DURATION, "10m",
            .least = 1),
    SETTING("sendium.callbacks.attempts", callbacks.attempts, KEY_INTEGER, "150", .least = 1),
    SETTING("sendium.callbacks.concurrency", callbacks.concurrency, KEY_INTEGER, "32", .least = 1,
            .most = 10000),

    SETTING("sendium.dispatcher.providers", dispatcher_providers, KEY_STRINGS, NULL),
    SETTING("sendium.shutdown.timeout", shutdown_timeout, KEY_DURATION, "40s"),
    SETTING("sendium.log.level", log.level, KEY_CHOICE, "info",
            CHOICES("debug", "info", "warning", "error")),
    SETTING("sendium.log.format", log.format, KEY_CHOICE, "text", CHOICES("text", "json")),
};

static const struct key_table table = KEY_TABLE(rows);
_Static_assert(COUNT_OF(rows) <= SETTINGS_MOST, "every key has a fingerprint");

enum {
    MEMORY_CAPACITY = 1000000,
    DURABLE_PENDING_CAPACITY = 50000000,
    DURABLE_RECEIPT_CAPACITY = 100000000,
};

static void report_unknown_keys(struct lookup *lookup)
{
    EACH(line, lookup->properties) {
        if (line->taken || bytes_starts_with(bytes_of(line->key), BYTES("outSms.")))
            continue;
        bool ours = strncasecmp(line->key, "sendium.", strlen("sendium.")) == 0;
        const struct key *nearest =
            lookup_guess(lookup, table, line->key, ours ? SIZE_MAX : TYPO_MOST_EDITS);
        line->taken = ours || nearest != NULL;
        if (nearest != NULL)
            problems_error(lookup->problems, line->place, "unknown key %.100s; did you mean %s?",
                           line->key, nearest->name);
        else if (ours)
            problems_error(lookup->problems, line->place, "unknown key %.100s", line->key);
    }
}

/*
 * Only for a near miss, as orchestrators add SENDIUM_* variables of their own, such as a _PORT that
 * is near our _HOST. It is an error if more would pass without the setting.
 */
static void report_misspelt_variable(struct lookup *lookup, const struct property *variable)
{
    for (size_t i = 0; !variable->taken && i < COUNT_OF(rows); i++) {
        const char *known = lookup_variable_name(lookup, rows[i].name);
        if (key_distance(variable->key, known, TYPO_MOST_EDITS) <= TYPO_MOST_EDITS) {
            bool restricts = name_suggests_restriction(rows[i].name) &&
                             !bytes_ends_with(bytes_of(rows[i].name), BYTES(".host"));
            (restricts ? problems_error
                       : problems_warning)(lookup->problems, variable->place,
                                           "this variable has no effect; did you mean %s?", known);
            return;
        }
    }
}

static void append_percent_encoded(struct buffer *out, const char *text)
{
    for (; *text != '\0'; text++)
        buffer_format(out, "%%%02X", (uint8_t)*text);
}

/* Whether every parameter of a JDBC URL's query means the same to libpq. */
static bool libpq_understands(struct bytes query)
{
    static const char *const shared[] = {"user=", "password=", "sslmode=", "sslrootcert="};
    for (struct bytes parameter; bytes_split(&query, BYTES("&"), &parameter);) {
        bool known = false;
        for (size_t i = 0; i < COUNT_OF(shared); i++)
            known = known || bytes_starts_with(parameter, bytes_of(shared[i]));
        if (!known)
            return false;
    }
    return true;
}

/* Sendium's own variables for its receipt database, which count unless ours name one. */
static void adopt_jdbc_settings(struct lookup *lookup, struct settings *settings)
{
    const struct property *jdbc = lookup_find(lookup, "SENDIUM_DLR_POSTGRESQL_JDBC_URL");
    const struct property *user = lookup_find(lookup, "SENDIUM_DLR_POSTGRESQL_USERNAME");
    const struct property *password = lookup_find(lookup, "SENDIUM_DLR_POSTGRESQL_PASSWORD");
    if (jdbc == NULL || jdbc->value[0] == '\0')
        return;
    if (settings->requested_profile.receipts == NULL)
        settings->requested_profile.receipts = backend_kind_name(BACKEND_POSTGRESQL);
    if (settings->storage.postgresql.url != NULL)
        return;

    const char *query = strchr(jdbc->value, '?');
    if (!bytes_starts_with(bytes_of(jdbc->value), BYTES("jdbc:postgresql://")) ||
        (query != NULL && !libpq_understands(bytes_of(query + 1)))) {
        problems_error(lookup->problems, jdbc->place,
                       "this JDBC URL cannot be translated; set sendium.storage.postgresql.url to "
                       "a libpq URI, and sendium.storage.postgresql.password");
        return;
    }
    struct buffer url = {0};
    buffer_append_string(&url, jdbc->value + strlen("jdbc:"));
    if (user != NULL) {
        buffer_append_string(&url, query ? "&user=" : "?user=");
        append_percent_encoded(&url, user->value);
    }
    settings->storage.postgresql.url = arena_string(lookup->arena, buffer_bytes(&url));
    buffer_free(&url);
    if (password != NULL && settings->storage.postgresql.password == NULL)
        settings->storage.postgresql.password = password->value;
}

/* The setting to blame: the first that is wrong by itself, or else the last durable one. */
static struct place profile_place(struct lookup *lookup, const struct profile_request *request)
{
    const struct {
        const char *key;
        const char *value;
    } parts[] = {
        {"sendium.sms.pending.backend", request->pending},
        {"sendium.sms.router-queue.backend", request->router_queue},
        {"sendium.sms.routed-work.backend", request->routed_work},
    };
    struct place place = lookup_place(lookup, "sendium.dlr.backend");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].value == NULL ||
            strcmp(parts[i].value, backend_kind_name(BACKEND_MEMORY)) == 0)
            continue;
        place = lookup_place(lookup, parts[i].key);
        struct profile alone;
        struct error error;
        if (!profile_resolve((struct profile_request){.pending = parts[i].value}, &alone, &error))
            break;
    }
    return place;
}

static void settle_profile(struct lookup *lookup, struct settings *settings)
{
    struct profile *profile = &settings->profile;
    struct error error;
    if (!profile_resolve(settings->requested_profile, profile, &error)) {
        problems_error(lookup->problems, profile_place(lookup, &settings->requested_profile), "%s",
                       error.text);
        ENSURE(profile_resolve((struct profile_request){0}, profile, &error));
    }
    if (profile->receipts == BACKEND_POSTGRESQL && settings->storage.postgresql.url == NULL) {
        problems_error(lookup->problems, profile_place(lookup, &settings->requested_profile),
                       "the postgresql backend needs sendium.storage.postgresql.url");
    }
    if (settings->sms.pending_capacity == 0)
        settings->sms.pending_capacity =
            profile_is_durable(profile) ? DURABLE_PENDING_CAPACITY : MEMORY_CAPACITY;
    if (settings->dlr.capacity == 0)
        settings->dlr.capacity =
            profile->receipts != BACKEND_MEMORY ? DURABLE_RECEIPT_CAPACITY : MEMORY_CAPACITY;
}

static const char *absolute_path(struct arena *arena, const char *path)
{
    char *directory = path[0] == '/' ? NULL : getcwd(NULL, 0);
    if (directory != NULL)
        path = arena_format(arena, "%s/%s", strcmp(directory, "/") == 0 ? "" : directory, path);
    free(directory);
    return path;
}

static bool fits_a_socket_address(const char *url)
{
    return strlen(url) - strlen("ipc://") < sizeof(((struct sockaddr_un *)0)->sun_path);
}

static void settle_data_directory(struct lookup *lookup, struct settings *settings)
{
    const char *written = settings->storage.path;
    settings->storage.path = absolute_path(lookup->arena, written);
    if (settings->rpc.url != NULL)
        return;
    /* A socket's path is short, so below a deep working directory only the relative one fits. */
    const char *directories[] = {settings->storage.path, written};
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        settings->rpc.url = arena_format(lookup->arena, "ipc://%s/rpc.sock", directories[i]);
        if (fits_a_socket_address(settings->rpc.url))
            return;
    }
}

static void check_rpc(struct lookup *lookup, const struct rpc_settings *rpc)
{
    struct place place = lookup_place(lookup, "sendium.rpc.url");
    struct bytes url = bytes_of(rpc->url);
    if (bytes_starts_with(url, BYTES("ipc://"))) {
        if (!fits_a_socket_address(rpc->url)) {
            problems_error(
                lookup->problems, place,
                "the path in %s is too long for a socket; set sendium.rpc.url to a shorter one",
                rpc->url);
        }
    } else if (!bytes_starts_with(url, BYTES("tcp://")) &&
               !bytes_starts_with(url, BYTES("tls+tcp://"))) {
        problems_error(lookup->problems, place,
                       "sendium.rpc.url must start with ipc://, tcp:// or tls+tcp://");
    } else if (rpc->token == NULL) {
        problems_error(lookup->problems, place,
                       "sendium.rpc.url is on the network, so sendium.rpc.token must be set");
    } else if (bytes_starts_with(url, BYTES("tcp://")) && (rpc->tls.cert || rpc->tls.ca)) {
        problems_error(lookup->problems, place,
                       "sendium.rpc.tls.* is set, but tcp:// is in clear; use tls+tcp://");
    }
}

static void check_key_pair(struct lookup *lookup, const char *prefix,
                           const struct tls_settings *tls)
{
    if ((tls->cert == NULL) == (tls->key == NULL))
        return;
    const char *given = arena_format(lookup->arena, "%s.%s", prefix, tls->cert ? "cert" : "key");
    problems_error(lookup->problems, lookup_place(lookup, given), "%s is set, so %s.%s must be too",
                   given, prefix, tls->cert ? "key" : "cert");
}

static bool follows_a_reload(const struct key *key)
{
    struct bytes name = bytes_of(key->name);
    return bytes_starts_with(name, BYTES("sendium.callbacks.")) ||
           bytes_is(name, "sendium.http.tlvs") || bytes_is(name, "sendium.dispatcher.providers");
}

void settings_log_awaiting_restart(const struct settings_fingerprints *at_start,
                                   const struct settings *now)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (at_start->of_key[i] != now->fingerprints.of_key[i] && !follows_a_reload(&rows[i]))
            log_warning("%s has changed, but is read only at start; restart to apply it",
                        rows[i].name);
    }
}

void settings_read(struct lookup *lookup, struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        lookup->fingerprint = 0;
        lookup_fill(lookup, (struct key_table){&rows[i], 1}, (const char *const[]){"", NULL},
                    settings);
        settings->fingerprints.of_key[i] = lookup->fingerprint;
    }
    settings->callbacks.deny_is_written = lookup_find(lookup, "sendium.callbacks.deny") != NULL;
    adopt_jdbc_settings(lookup, settings);
    if (!volume_is_excessive(lookup->volume))
        report_unknown_keys(lookup);
    struct properties variables = properties_under(&lookup->environment, "SENDIUM_");
    EACH(variable, variables)
        report_misspelt_variable(lookup, variable);

    settle_profile(lookup, settings);
    settle_data_directory(lookup, settings);
    check_rpc(lookup, &settings->rpc);
    check_key_pair(lookup, "sendium.http.tls", &settings->http.tls);
    check_key_pair(lookup, "sendium.rpc.tls", &settings->rpc.tls);
}
