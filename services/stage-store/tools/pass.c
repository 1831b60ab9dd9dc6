#include "tools/pass.h"

#include "base/failure_point.h"
#include "command/progress.h"

#include <inttypes.h>

static bool commit_page(struct pass *pass, struct error *error)
{
    if (pass->to != NULL && pass->from->failure.kind != ERROR_NONE) {
        pass->to->type->rollback(pass->to);
    } else if (pass->to != NULL) {
        if (!durable_store_commit(pass->destination, error)) {
            pass->from->type->rollback(pass->from);
            return false;
        }
        FAILURE_POINT(pass->activity);
    }
    return durable_store_commit(pass->origin, error);
}

bool pass_run(struct pass *pass, size_t (*page)(struct pass *pass), struct error *error)
{
    pass->from = pass->origin->backend;
    pass->to = pass->destination != NULL ? pass->destination->backend : NULL;
    pass->cursor = (struct position){0};
    struct progress progress = {0};
    bool done = true;
    for (size_t size = PASS_PAGE; done && size == PASS_PAGE;) {
        durable_store_begin(pass->origin);
        if (pass->to != NULL)
            durable_store_begin(pass->destination);
        size = page(pass);
        done = commit_page(pass, error);
        arena_reset(&pass->arena);
        pass->count += (int64_t)size;
        bool is_last = size < PASS_PAGE && pass->to != NULL && pass->count > 0;
        if (done && (is_last || progress_is_due(&progress)))
            progress_show(&progress, "%s: %" PRId64, pass->activity, pass->count);
    }
    arena_free(&pass->arena);
    buffer_free(&pass->last_key);
    return done;
}

bool pass_run_outbox(struct pass *pass, size_t (*page)(struct pass *pass), struct error *error)
{
    struct arena arena = {0};
    struct ledger_entries entries;
    bool done = durable_store_read_ledger(pass->origin, &arena, &entries, error);
    EACH(entry, entries) {
        if (done && ledger_entry_is(entry, LEDGER_OUTBOX, &pass->endpoint))
            done = pass_run(pass, page, error);
    }
    arena_free(&arena);
    return done;
}

struct message_page pass_next_messages(struct pass *pass)
{
    struct backend *from = pass->from;
    struct message_page page = {0};
    from->type->pending->list(from, pass->cursor.id, PASS_PAGE, &pass->arena, &page.ids);
    if (page.ids.count == 0)
        return page;
    pass->cursor.id = page.ids.items[page.ids.count - 1];
    from->type->pending->read(from, page.ids, &pass->arena, &page.messages);
    from->type->routed_work->read(from, page.ids, &pass->arena, &page.works);
    page.routed = PASS_IDS(pass, page.works);
    return page;
}

struct status_records pass_next_statuses(struct pass *pass)
{
    struct status_records page = {0};
    pass->from->type->receipts->list_statuses(pass->from, pass->finished, pass->cursor, NEVER,
                                              PASS_PAGE, &pass->arena, &page);
    EACH(record, page)
        pass->cursor = (struct position){.due = record->due, .id = record->id};
    return page;
}

struct unmatched_receipts pass_next_unmatched(struct pass *pass)
{
    struct unmatched_receipts page = {0};
    pass->from->type->receipts->list_unmatched(pass->from, pass->cursor.id, PASS_PAGE, &pass->arena,
                                               &page);
    EACH(receipt, page)
        pass->cursor.id = receipt->id;
    return page;
}

struct outbox_records pass_next_outbox(struct pass *pass)
{
    struct outbox_records page = {0};
    pass->from->type->receipts->list_outbox(pass->from, pass->endpoint, pass->cursor, PASS_PAGE,
                                            &pass->arena, &page);
    EACH(item, page)
        pass->cursor = (struct position){.due = item->due, .id = item->id};
    return page;
}

bool ids_contain(struct message_ids ids, struct message_id id)
{
    EACH(listed, ids) {
        if (message_id_equal(*listed, id))
            return true;
    }
    return false;
}
