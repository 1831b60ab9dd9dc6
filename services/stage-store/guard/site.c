#include "guard/site.h"

#include "coordinator/outbox.h"

#include <stdio.h>

bool ledger_entry_is(const struct ledger_entry *entry, const char *kind, struct bytes *subject)
{
    struct bytes first;
    *subject = entry->name;
    return bytes_split(subject, BYTES("\t"), &first) && bytes_is(first, kind);
}

void site_begin(const struct site *site)
{
    struct backend *backend = site->backend;
    backend->type->begin(backend);
    backend->type->ledger->probe(backend);
    if (backend->failure.kind == ERROR_NONE)
        return;
    backend->type->rollback(backend);
    backend->type->begin(backend);
    backend->type->ledger->probe(backend);
}

bool site_commit(const struct site *site, struct error *error)
{
    struct backend *backend = site->backend;
    backend->type->commit(backend);
    if (backend->failure.kind != ERROR_NONE)
        *error = backend->failure;
    return backend->failure.kind == ERROR_NONE;
}

bool site_read_ledger(const struct site *site, struct arena *arena, struct ledger_entries *entries,
                      struct error *error)
{
    *entries = (struct ledger_entries){0};
    site_begin(site);
    site->backend->type->ledger->read_all(site->backend, arena, entries);
    EACH(entry, *entries) {
        entry->name = arena_copy(arena, entry->name);
        entry->data = arena_copy(arena, entry->data);
    }
    return site_commit(site, error);
}

static bool learn(struct site *site, const struct ledger_entry *entry)
{
    struct bytes subject;
    if (ledger_entry_is(entry, LEDGER_PENDING, &subject)) {
        site->outstanding.messages = entry->number;
    } else if (ledger_entry_is(entry, LEDGER_AWAITED, &subject)) {
        site->outstanding.receipts = entry->number;
    } else if (ledger_entry_is(entry, LEDGER_OUTBOX, &subject)) {
        site->outstanding.outbox +=
            bytes_starts_with(subject, ENDPOINT_EXHAUSTED) ? 0 : entry->number;
    } else if (ledger_entry_is(entry, LEDGER_MIGRATING, &subject)) {
        site->migrating = true;
    } else if (ledger_entry_is(entry, LEDGER_LAYOUT, &subject)) {
        site->stamped = layout_decode(entry->data, &site->stamp);
        return site->stamped ||
               FAIL(&site->failure, ERROR_CORRUPT, "the profile in the store's ledger is damaged");
    }
    return true;
}

static bool attach(struct site *site, bool may_create)
{
    const struct backend_type *type = backend_type_find(backend_kind_name(site->kind));
    site->settings.storage.must_exist = !may_create;
    site->backend = type->open(&site->settings, &site->failure);
    site->settings.storage.must_exist = true;
    if (site->backend == NULL)
        return false;

    struct arena arena = {0};
    struct ledger_entries entries;
    bool done = site_read_ledger(site, &arena, &entries, &site->failure);
    EACH(entry, entries)
        done = done && learn(site, entry);
    arena_free(&arena);
    if (!done)
        site_close(site);
    return done;
}

bool site_open(struct site *site, enum backend_kind kind, const struct settings *settings)
{
    *site = (struct site){.kind = kind, .settings = *settings};
    return attach(site, false);
}

bool site_create(struct site *site, struct error *error)
{
    if (site->backend != NULL || (site_is_absent(site) && attach(site, true)))
        return true;
    *error = site->failure;
    return false;
}

void site_close(struct site *site)
{
    if (site->backend != NULL)
        site->backend->type->close(site->backend);
    site->backend = NULL;
}

bool site_stamp(struct site *site, const struct layout *layout, struct error *error)
{
    struct buffer text = {0};
    layout_encode(layout, &text);
    struct ledger_entry entry = {.name = BYTES(LEDGER_LAYOUT), .data = buffer_bytes(&text)};
    site_begin(site);
    site->backend->type->ledger->write(site->backend, &entry);
    buffer_free(&text);
    site->stamped = true;
    site->stamp = *layout;
    return site_commit(site, error);
}

bool site_set_migrating(struct site *site, bool migrating, struct error *error)
{
    const struct ledger_interface *ledger = site->backend->type->ledger;
    struct ledger_entry entry = {.name = BYTES(LEDGER_MIGRATING), .number = 1};
    site_begin(site);
    if (migrating)
        ledger->write(site->backend, &entry);
    else
        ledger->erase(site->backend, entry.name);
    site->migrating = migrating;
    return site_commit(site, error);
}

void site_identify(const struct site *site, struct layout *layout)
{
    struct message_id_source source = {0};
    struct message_id_text fresh = message_id_format(message_id_next(&source, clock_now()));
    (void)snprintf(layout->identity, sizeof(layout->identity), "%s",
                   site->stamped ? site->stamp.identity : fresh.text);
}
