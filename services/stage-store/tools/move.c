#include "tools/move.h"

#include "common/checksummed.h"
#include "common/tally.h"
#include "tools/pass.h"

static size_t move_messages(struct pass *pass)
{
    struct backend *from = pass->from, *to = pass->to;
    struct message_page page = pass_next_messages(pass);
    struct pending_messages found = {0};
    if (to != NULL && page.ids.count > 0)
        to->type->pending->read(to, page.ids, &pass->arena, &found);
    struct message_ids present = PASS_IDS(pass, found);
    EACH(message, page.messages) {
        if (to != NULL && !ids_contain(present, message->id))
            to->type->pending->admit(to, message);
        from->type->pending->complete(from, message->id);
    }
    EACH(work, page.works) {
        if (to != NULL && !ids_contain(present, work->id))
            to->type->routed_work->record(to, work);
        from->type->routed_work->complete(from, work->id, work->slot);
    }
    return page.ids.count;
}

static size_t forget_selections(struct pass *pass)
{
    const struct router_queue_interface *queue = pass->from->type->router_queue;
    struct selections page = {0};
    queue->restore(pass->from, pass->cursor.id, PASS_PAGE, &pass->arena, &page);
    EACH(selection, page) {
        queue->forget(pass->from, selection->id);
        pass->cursor.id = selection->id;
    }
    return page.count;
}

static size_t copy_notes(struct pass *pass)
{
    struct pending_notes page = {0};
    pass->from->type->pending->list_notes(pass->from, buffer_bytes(&pass->last_key), PASS_PAGE,
                                          &pass->arena, &page);
    EACH(note, page) {
        pass->to->type->pending->remember(pass->to, note);
        buffer_clear(&pass->last_key);
        buffer_append(&pass->last_key, note->key);
    }
    return page.count;
}

static size_t remove_notes(struct pass *pass)
{
    size_t removed = 0;
    pass->from->type->pending->sweep_notes(pass->from, NEVER, PASS_PAGE, &removed);
    return removed;
}

/* The stored correlations are found through the keys that their statuses name. */
static struct correlations find_correlations(struct pass *pass, struct status_records statuses)
{
    ARRAY(uint64_t) keys = {0};
    EACH(record, statuses) {
        struct rpc_status status;
        if (record->finished ||
            !checksummed_decode(RPC_STATUS_FIELDS, record->content, &status, &pass->arena))
            continue;
        EACH(handoff, status.handoffs) {
            EACH(part, handoff->parts) {
                bool listed = part->correlation == 0;
                EACH(key, keys)
                    listed |= *key == part->correlation;
                if (!listed)
                    *ARRAY_ADD(&pass->arena, keys) = part->correlation;
            }
        }
    }
    struct correlations found = {0};
    if (keys.count > 0)
        pass->from->type->receipts->resolve(pass->from, keys.items, keys.count, &pass->arena,
                                            &found);
    return found;
}

static size_t move_statuses(struct pass *pass)
{
    struct backend *from = pass->from, *to = pass->to;
    struct status_records page = pass_next_statuses(pass), found = {0};
    struct message_ids ids = PASS_IDS(pass, page);
    struct correlations correlations = find_correlations(pass, page);
    if (to != NULL && ids.count > 0)
        to->type->receipts->read_statuses(to, ids, &pass->arena, &found);
    struct message_ids present = PASS_IDS(pass, found);
    EACH(status, page) {
        if (to != NULL && !ids_contain(present, status->id))
            to->type->receipts->add_status(to, status);
        from->type->receipts->remove_status(from, status->id);
    }
    EACH(correlation, correlations) {
        if (!ids_contain(ids, correlation->id))
            continue;
        if (to != NULL && !ids_contain(present, correlation->id))
            to->type->receipts->correlate(to, correlation);
        from->type->receipts->uncorrelate(from, correlation);
    }
    return page.count;
}

/* These and the outbox's items never change while offline, so a copy may replace another. */
static size_t move_unmatched(struct pass *pass)
{
    struct unmatched_receipts page = pass_next_unmatched(pass);
    EACH(receipt, page)
        pass->to->type->receipts->remove_unmatched(pass->to, receipt->id);
    EACH(receipt, page) {
        pass->to->type->receipts->hold_unmatched(pass->to, receipt);
        pass->from->type->receipts->remove_unmatched(pass->from, receipt->id);
    }
    return page.count;
}

static size_t move_outbox(struct pass *pass)
{
    struct backend *from = pass->from, *to = pass->to;
    struct outbox_records page = pass_next_outbox(pass);
    EACH(item, page)
        to->type->receipts->settle(to, item->id);
    EACH(item, page) {
        to->type->receipts->post(to, item);
        from->type->receipts->settle(from, item->id);
    }

    /* A lane is found through the ledger, so it needs an entry before the census can count it. */
    const char *name =
        arena_format(&pass->arena, LEDGER_OUTBOX "\t%.*s", BYTES_ARGUMENTS(pass->endpoint));
    if (page.count > 0)
        to->type->ledger->write(to, &(struct ledger_entry){.name = bytes_of(name), .number = 1});
    return page.count;
}

static size_t drop_outbox(struct pass *pass)
{
    if (bytes_starts_with(pass->endpoint, ENDPOINT_EXHAUSTED))
        return 0;
    struct outbox_records page = pass_next_outbox(pass);
    EACH(item, page)
        pass->from->type->receipts->settle(pass->from, item->id);
    return page.count;
}

/* The context lists the kinds of entry to move, and ends with NULL. */
static size_t move_entries(struct pass *pass)
{
    struct ledger_entries entries = {0};
    pass->from->type->ledger->read_all(pass->from, &pass->arena, &entries);
    EACH(entry, entries) {
        struct bytes subject;
        for (const char *const *kind = pass->context; *kind != NULL; kind++) {
            if (ledger_entry_is(entry, *kind, &subject)) {
                pass->to->type->ledger->write(pass->to, entry);
                pass->from->type->ledger->erase(pass->from, entry->name);
            }
        }
    }
    return 0;
}

static bool run(struct pass pass, size_t (*page)(struct pass *pass), int64_t *count,
                struct error *error)
{
    bool done = pass_run(&pass, page, error);
    if (count != NULL)
        *count += pass.count;
    return done;
}

static struct pass pass_of(const struct durable_store *from, const struct durable_store *to,
                           const char *activity)
{
    return (struct pass){.origin = from, .destination = to, .activity = activity};
}

static bool take_messages(const struct durable_store *from, const struct durable_store *to,
                          struct moved *moved, struct error *error)
{
    const char *activity = to != NULL ? "moving messages" : "deleting messages";
    return run(pass_of(from, NULL, "emptying the router queue"), forget_selections, NULL, error) &&
           run(pass_of(from, to, activity), move_messages, &moved->messages, error);
}

bool move_pending(const struct durable_store *from, const struct durable_store *to,
                  struct moved *moved, struct error *error)
{
    const char *kinds[] = {LEDGER_PAUSED,        LEDGER_LEASE,     LEDGER_NEWEST, LEDGER_CLOCK,
                           LEDGER_MESSAGE_BYTES, LEDGER_LISTENERS, NULL};
    struct pass entries = pass_of(from, to, "moving pauses");
    entries.context = (void *)kinds;
    return take_messages(from, to, moved, error) &&
           run(pass_of(from, to, "copying notes"), copy_notes, NULL, error) &&
           run(pass_of(from, NULL, "deleting notes"), remove_notes, NULL, error) &&
           run(entries, move_entries, NULL, error);
}

bool move_receipts(const struct durable_store *from, const struct durable_store *to,
                   struct moved *moved, struct error *error)
{
    const char *kinds[] = {LEDGER_HANDOFFS, LEDGER_RECEIPTS, LEDGER_RECEIPT_BYTES, NULL};
    struct pass entries = pass_of(from, to, "moving handoffs");
    entries.context = (void *)kinds;
    struct pass finished = pass_of(from, to, "moving finished statuses");
    finished.finished = true;
    struct pass outbox = pass_of(from, to, "moving the outbox");
    bool done =
        run(pass_of(from, to, "moving awaited statuses"), move_statuses, &moved->statuses, error) &&
        run(finished, move_statuses, &moved->statuses, error) &&
        run(pass_of(from, to, "moving unmatched receipts"), move_unmatched, &moved->unmatched,
            error) &&
        pass_run_outbox(&outbox, move_outbox, error) && run(entries, move_entries, NULL, error);
    moved->outbox += outbox.count;
    return done;
}

bool move_to_nowhere(const struct durable_store *from, struct moved *moved, struct error *error)
{
    struct pass outbox = pass_of(from, NULL, "deleting the outbox");
    bool done =
        take_messages(from, NULL, moved, error) &&
        run(pass_of(from, NULL, "deleting statuses"), move_statuses, &moved->statuses, error) &&
        pass_run_outbox(&outbox, drop_outbox, error);
    moved->outbox += outbox.count;
    return done;
}

struct placing {
    bool keeps_work;
    int64_t rerouted;
};

static size_t place_messages(struct pass *pass)
{
    struct placing *placing = pass->context;
    struct backend *backend = pass->from;
    struct message_page page = pass_next_messages(pass);
    EACH(message, page.messages) {
        bool routed = ids_contain(page.routed, message->id);
        bool scheduled = !(routed && placing->keeps_work);
        placing->rerouted += routed && scheduled;
        if (scheduled == (message->place.due != 0))
            continue;
        /* It is due since its acceptance, so it keeps its place in the order. */
        message->place.due = scheduled ? MAX(message_id_time(message->id) * 1000, 1) : 0;
        backend->type->pending->defer(backend, message->id, message->place);
    }
    EACH(work, page.works) {
        if (!placing->keeps_work)
            backend->type->routed_work->complete(backend, work->id, work->slot);
    }
    return page.ids.count;
}

bool move_into_place(const struct durable_store *store, const struct profile *profile,
                     int64_t *rerouted, struct error *error)
{
    struct placing placing = {.keeps_work = profile->routed_work == profile->pending};
    struct pass pass = pass_of(store, NULL, "placing messages");
    pass.context = &placing;
    bool done =
        run(pass_of(store, NULL, "emptying the router queue"), forget_selections, NULL, error) &&
        run(pass, place_messages, NULL, error);
    *rerouted = placing.rerouted;
    return done;
}
