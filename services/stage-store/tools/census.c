#include "tools/census.h"

#include "common/checksummed.h"
#include "common/tally.h"
#include "message/envelope.h"
#include "tools/pass.h"

#include <inttypes.h>

static const char *const counted_kinds[] = {
    LEDGER_PENDING, LEDGER_UNROUTABLE, LEDGER_SENDER,    LEDGER_ROUTED, LEDGER_WORK,
    LEDGER_AWAITED, LEDGER_FINISHED,   LEDGER_UNMATCHED, LEDGER_OUTBOX,
};

static struct census_count *count_of(struct census *census, const char *name)
{
    struct census_count *count;
    HASH_FIND(hh, census->counts, name, strlen(name), count);
    if (count == NULL) {
        count = ARENA_NEW(&census->arena, struct census_count, 1);
        count->name = arena_copy(&census->arena, bytes_of(name));
        HASH_ADD_KEYPTR(hh, census->counts, count->name.data, count->name.size, count);
    }
    return count;
}

void census_add_fault(struct census *census, const char *sentence)
{
    if (census->fault_count++ < MOST_LISTED_FAULTS)
        *ARRAY_ADD(&census->arena, census->faults) =
            arena_string(&census->arena, bytes_of(sentence));
}

static void expect_sound(struct pass *pass, bool sound, const char *noun, struct message_id id)
{
    if (!sound)
        census_add_fault(pass->context, arena_format(&pass->arena, "%s %s is damaged", noun,
                                                     message_id_format(id).text));
}

static bool envelope_is_sound(struct bytes bytes, struct message_id id)
{
    struct envelope envelope;
    struct error error;
    return envelope_decode(bytes, &envelope, &error) && message_id_equal(envelope.id, id);
}

static size_t count_messages(struct pass *pass)
{
    struct census *census = pass->context;
    struct message_page page = pass_next_messages(pass);
    EACH(message, page.messages) {
        expect_sound(pass, envelope_is_sound(message->envelope, message->id), "message",
                     message->id);
        const char *sender =
            arena_format(&pass->arena, LEDGER_SENDER "\t%.*s", BYTES_ARGUMENTS(message->sender));
        count_of(census, sender)->found++;
        count_of(census, LEDGER_PENDING)->found++;
        count_of(census, LEDGER_UNROUTABLE)->found += message->place.unroutable;
        count_of(census, LEDGER_ROUTED)->found += ids_contain(page.routed, message->id);
    }
    EACH(work, page.works) {
        const struct work_lane *lane = &work->lane;
        expect_sound(pass, work->envelope.size == 0 || envelope_is_sound(work->envelope, work->id),
                     "a destination of message", work->id);
        const char *name =
            arena_format(&pass->arena, LEDGER_WORK_FORMAT, lane->state, lane->priority,
                         BYTES_ARGUMENTS(lane->destination), BYTES_ARGUMENTS(lane->pool));
        count_of(census, name)->found += lane->state != WORK_TERMINAL;
    }
    census->messages += (int64_t)page.ids.count;
    census->destinations += (int64_t)page.works.count;
    return page.ids.count;
}

static size_t count_statuses(struct pass *pass)
{
    struct census *census = pass->context;
    struct status_records page = pass_next_statuses(pass);
    EACH(record, page) {
        struct rpc_status status;
        expect_sound(pass,
                     checksummed_decode(RPC_STATUS_FIELDS, record->content, &status, &pass->arena),
                     "the status of message", record->id);
        count_of(census, record->finished ? LEDGER_FINISHED : LEDGER_AWAITED)->found++;
        census->statuses++;
    }
    return page.count;
}

static size_t count_unmatched(struct pass *pass)
{
    struct census *census = pass->context;
    struct unmatched_receipts page = pass_next_unmatched(pass);
    EACH(record, page) {
        struct rpc_receipt receipt;
        expect_sound(
            pass, checksummed_decode(RPC_RECEIPT_FIELDS, record->content, &receipt, &pass->arena),
            "unmatched receipt", record->id);
        count_of(census, LEDGER_UNMATCHED)->found++;
        census->unmatched++;
    }
    return page.count;
}

static size_t count_outbox(struct pass *pass)
{
    struct census *census = pass->context;
    struct outbox_records page = pass_next_outbox(pass);
    bool assembling = bytes_starts_with(pass->endpoint, ENDPOINT_ASSEMBLING);
    const char *name =
        arena_format(&pass->arena, LEDGER_OUTBOX "\t%.*s", BYTES_ARGUMENTS(pass->endpoint));
    EACH(record, page) {
        union {
            struct rpc_assembly assembly;
            struct rpc_event event;
        } content;
        expect_sound(pass,
                     checksummed_decode(assembling ? RPC_ASSEMBLY_FIELDS : RPC_EVENT_FIELDS,
                                        record->content, &content, &pass->arena),
                     "outbox item", record->id);
        count_of(census, name)->found++;
        census->outbox++;
    }
    return page.count;
}

/* Names only the kind of an entry, since its subject may be part of a callback URL. */
static void compare_with_ledger(struct census *census, struct ledger_entries entries)
{
    EACH(entry, entries) {
        struct bytes subject;
        for (size_t i = 0; i < COUNT_OF(counted_kinds); i++) {
            if (ledger_entry_is(entry, counted_kinds[i], &subject))
                count_of(census, (const char *)entry->name.data)->recorded = entry->number;
        }
    }
    for (const struct census_count *count = census->counts; count; count = count->hh.next) {
        const char *name = (const char *)count->name.data;
        if (count->found != count->recorded)
            census_add_fault(census, arena_format(&census->arena,
                                                  "the ledger's count of \"%.*s\" is %" PRId64
                                                  ", but there are %" PRId64,
                                                  (int)strcspn(name, "\t"), name, count->recorded,
                                                  count->found));
    }
}

bool census_take(struct census *census, const struct durable_store *store, struct error *error)
{
    struct pass pass = {.origin = store, .activity = "counting records", .context = census};
    struct ledger_entries entries;
    if (!pass_run(&pass, count_messages, error) || !pass_run(&pass, count_statuses, error))
        return false;
    pass.finished = true;
    if (!pass_run(&pass, count_statuses, error) || !pass_run(&pass, count_unmatched, error) ||
        !pass_run_outbox(&pass, count_outbox, error) ||
        !durable_store_read_ledger(store, &census->arena, &entries, error))
        return false;
    compare_with_ledger(census, entries);
    return true;
}

void census_free(struct census *census)
{
    HASH_CLEAR(hh, census->counts);
    arena_free(&census->arena);
}

bool census_correct_ledger(const struct durable_store *store, struct error *error)
{
    struct census census = {0};
    bool done = census_take(&census, store, error);
    if (done) {
        const struct ledger_interface *ledger = store->backend->type->ledger;
        durable_store_begin(store);
        for (const struct census_count *count = census.counts; count; count = count->hh.next) {
            if (count->found == 0)
                ledger->erase(store->backend, count->name);
            else
                ledger->write(store->backend,
                              &(struct ledger_entry){.name = count->name, .number = count->found});
        }
        done = durable_store_commit(store, error);
    }
    census_free(&census);
    return done;
}
