#include "config/server_instance.h"

#include "base/collections.h"
#include "config/instance_types.h"

static const char any_account[] = "default";

/* Where an account is in the server's list. */
struct account_index {
    size_t position;
    UT_hash_handle hh;
};

static struct account_settings *obtain_account(struct arena *arena, struct server_settings *server,
                                               struct account_index **indexes, const char *name)
{
    struct account_index *index;
    HASH_FIND_STR(*indexes, name, index);
    if (index != NULL)
        return &server->accounts.items[index->position];

    index = NEW(struct account_index);
    index->position = server->accounts.count;
    HASH_ADD_KEYPTR(hh, *indexes, name, (unsigned)strlen(name), index);
    struct account_settings *account = ARRAY_ADD(arena, server->accounts);
    *account = server->any_account;
    account->name = name;
    return account;
}

/* `row` is conf.X.default, in whose last place any account's name may stand. */
static void read_overrides(struct lookup *lookup, const char *const *prefixes,
                           const struct key *row, struct server_settings *server,
                           struct account_index **indexes)
{
    int stem = (int)(strlen(row->name) - strlen(any_account));
    for (const char *const *prefix = prefixes; *prefix != NULL; prefix++) {
        const char *start = arena_format(lookup->arena, "%s%.*s", *prefix, stem, row->name);
        struct properties lines = properties_under(&lookup->properties, start);
        EACH(line, lines) {
            if (volume_is_excessive(lookup->volume))
                return;
            const char *name = line->key + strlen(start);
            if (name[0] == '\0' || strcmp(name, any_account) == 0)
                continue;
            struct key key = *row;
            key.name = line->key + strlen(*prefix);
            key.offset -= offsetof(struct instance, server.any_account);
            key.fallback = NULL;
            lookup_fill(lookup, (struct key_table){&key, 1}, prefixes,
                        obtain_account(lookup->arena, server, indexes, name));
        }
    }
}

void server_instance_settle(struct lookup *lookup, const char *const *prefixes,
                            struct instance *instance)
{
    struct server_settings *server = &instance->server;
    struct account_index *indexes = NULL;
    EACH(row, instance_types[INSTANCE_SMPP_SERVER].keys) {
        if (bytes_starts_with(bytes_of(row->name), BYTES("conf.")))
            read_overrides(lookup, prefixes, row, server, &indexes);
    }
    HASH_RELEASE(indexes, free);

    struct listener_settings *tls = &server->listeners[LISTENER_TLS];
    if (tls->host == NULL)
        tls->host = server->listeners[LISTENER_PLAIN].host;
    server->listeners[LISTENER_PROXY].host = server->listeners[LISTENER_PLAIN].host;

    if (tls->enabled && (server->tls_certificate == NULL || server->tls_key == NULL)) {
        const char *key = arena_format(lookup->arena, "%ssrv.tls.enabled", prefixes[0]);
        (instance->enabled ? problems_error : problems_warning)(
            lookup->problems, lookup_place(lookup, key),
            "%s: set srv.tls.cert and srv.tls.key to PEM files; a JKS keystore cannot be read, so "
            "export its certificate and key as PEM",
            key);
    }
}
