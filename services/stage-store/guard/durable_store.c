#include "guard/durable_store.h"

#include "common/tally.h"

#include <stdio.h>

bool ledger_entry_is(const struct ledger_entry *entry, const char *kind, struct bytes *subject)
{
    struct bytes first;
    *subject = entry->name;
    return bytes_split(subject, BYTES("\t"), &first) && bytes_is(first, kind);
}

void durable_store_begin(const struct durable_store *store)
{
    struct backend *backend = store->backend;
    backend->type->begin(backend);
    backend->type->ledger->probe(backend);
    if (backend->failure.kind == ERROR_NONE)
        return;
    backend->type->rollback(backend);
    backend->type->begin(backend);
    backend->type->ledger->probe(backend);
}

bool durable_store_commit(const struct durable_store *store, struct error *error)
{
    struct backend *backend = store->backend;
    backend->type->commit(backend);
    if (backend->failure.kind != ERROR_NONE)
        *error = backend->failure;
    return backend->failure.kind == ERROR_NONE;
}

bool durable_store_read_ledger(const struct durable_store *store, struct arena *arena,
                               struct ledger_entries *entries, struct error *error)
{
    *entries = (struct ledger_entries){0};
    durable_store_begin(store);
    store->backend->type->ledger->read_all(store->backend, arena, entries);
    EACH(entry, *entries) {
        entry->name = arena_copy(arena, entry->name);
        entry->data = arena_copy(arena, entry->data);
    }
    return durable_store_commit(store, error);
}

static bool learn(struct durable_store *store, const struct ledger_entry *entry)
{
    struct bytes subject;
    if (ledger_entry_is(entry, LEDGER_PENDING, &subject)) {
        store->outstanding.messages = entry->number;
    } else if (ledger_entry_is(entry, LEDGER_AWAITED, &subject)) {
        store->outstanding.receipts = entry->number;
    } else if (ledger_entry_is(entry, LEDGER_OUTBOX, &subject)) {
        store->outstanding.outbox +=
            bytes_starts_with(subject, ENDPOINT_EXHAUSTED) ? 0 : entry->number;
    } else if (ledger_entry_is(entry, LEDGER_MIGRATING, &subject)) {
        store->migrating = true;
    } else if (ledger_entry_is(entry, LEDGER_LAYOUT, &subject)) {
        store->stamped = layout_decode(entry->data, &store->stamp);
        return store->stamped ||
               FAIL(&store->failure, ERROR_CORRUPT, "the profile in the store's ledger is damaged");
    }
    return true;
}

static bool attach(struct durable_store *store, bool may_create)
{
    const struct backend_type *type = backend_type_find(backend_kind_name(store->kind));
    store->settings.storage.must_exist = !may_create;
    store->backend = type->open(&store->settings, &store->failure);
    store->settings.storage.must_exist = true;
    if (store->backend == NULL)
        return false;

    struct arena arena = {0};
    struct ledger_entries entries;
    bool done = durable_store_read_ledger(store, &arena, &entries, &store->failure);
    EACH(entry, entries)
        done = done && learn(store, entry);
    arena_free(&arena);
    if (!done)
        durable_store_close(store);
    return done;
}

bool durable_store_open(struct durable_store *store, enum backend_kind kind,
                        const struct settings *settings)
{
    *store = (struct durable_store){.kind = kind, .settings = *settings};
    return attach(store, false);
}

bool durable_store_create(struct durable_store *store, struct error *error)
{
    if (store->backend != NULL || (durable_store_is_absent(store) && attach(store, true)))
        return true;
    *error = store->failure;
    return false;
}

void durable_store_close(struct durable_store *store)
{
    if (store->backend != NULL)
        store->backend->type->close(store->backend);
    store->backend = NULL;
}

bool durable_store_stamp(struct durable_store *store, const struct layout *layout,
                         struct error *error)
{
    struct buffer text = {0};
    layout_encode(layout, &text);
    struct ledger_entry entry = {.name = BYTES(LEDGER_LAYOUT), .data = buffer_bytes(&text)};
    durable_store_begin(store);
    store->backend->type->ledger->write(store->backend, &entry);
    buffer_free(&text);
    store->stamped = true;
    store->stamp = *layout;
    return durable_store_commit(store, error);
}

bool durable_store_set_migrating(struct durable_store *store, bool migrating, struct error *error)
{
    const struct ledger_interface *ledger = store->backend->type->ledger;
    struct ledger_entry entry = {.name = BYTES(LEDGER_MIGRATING), .number = 1};
    durable_store_begin(store);
    if (migrating)
        ledger->write(store->backend, &entry);
    else
        ledger->erase(store->backend, entry.name);
    store->migrating = migrating;
    return durable_store_commit(store, error);
}

void durable_store_identify(const struct durable_store *store, struct layout *layout)
{
    struct message_id_generator source = {0};
    struct message_id_text fresh = message_id_format(message_id_next(&source, clock_now()));
    (void)snprintf(layout->identity, sizeof(layout->identity), "%s",
                   store->stamped ? store->stamp.identity : fresh.text);
}
