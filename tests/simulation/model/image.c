#include "model/image.h"

#include "common/tally.h"
#include "model/model.h"

enum {
    ALL = 32768, /* more rows than the longest run makes */
};

/* The hash of some integers, after those of the row's id and bytes. */
#define ROW(hash, ...)                                                                           \
    bytes_hash(bytes_at((const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__})), \
               hash)

static uint64_t keep(struct image *image, struct bytes *bytes, uint64_t hash)
{
    *bytes = arena_copy(&image->arena, *bytes);
    return bytes_hash(*bytes, hash);
}

static uint64_t hash_id(const struct message_id *id)
{
    return bytes_hash(message_id_bytes(id), 0);
}

static void read_pending(struct image *image, struct backend *backend,
                         const struct pending_interface *pending)
{
    struct message_ids ids = {0};
    pending->list(backend, (struct message_id){0}, ALL, &image->arena, &ids);
    if (ids.count > 0)
        pending->read(backend, ids, &image->arena, &image->pending);
    EACH(row, image->pending) {
        image->digest += ROW(keep(image, &row->envelope, hash_id(&row->id)), row->place.priority,
                             row->place.unroutable, row->place.due, row->expires_at);
    }
    pending->list_notes(backend, BYTES(""), ALL, &image->arena, &image->notes);
    EACH(row, image->notes)
        image->digest += ROW(keep(image, &row->value, keep(image, &row->key, 0)), row->expires_at);
}

static void read_router_queue(struct image *image, struct backend *backend,
                              const struct router_queue_interface *queue)
{
    queue->restore(backend, (struct message_id){0}, ALL, &image->arena, &image->selections);
    EACH(row, image->selections)
        image->digest += ROW(hash_id(&row->id), row->priority);
}

static void read_routed_work(struct image *image, struct backend *backend,
                             const struct routed_work_interface *routed_work)
{
    if (model.ids.count > 0)
        routed_work->read(backend, model.ids, &image->arena, &image->works);
    EACH(row, image->works) {
        uint64_t hash = keep(image, &row->lane.destination, hash_id(&row->id));
        image->digest +=
            ROW(keep(image, &row->envelope, hash), row->slot, row->slot_count, row->lane.state,
                row->due, row->generation, row->attempts, row->returns, row->reports);
    }
}

static void read_receipts(struct image *image, struct backend *backend,
                          const struct receipts_interface *receipts)
{
    struct arena *arena = &image->arena;
    for (int finished = 0; finished < 2; finished++) {
        struct status_records page = {0};
        receipts->list_statuses(backend, finished, (struct position){0}, NEVER, ALL, arena, &page);
        EACH(row, page) {
            image->digest += ROW(keep(image, &row->content, hash_id(&row->id)), finished, row->due);
            *ARRAY_ADD(arena, image->statuses) = *row;
        }
    }

    uint64_t *keys = ARENA_NEW(arena, uint64_t, model.parts.count);
    for (size_t i = 0; i < model.parts.count; i++)
        keys[i] = i + 1;
    if (model.parts.count > 0)
        receipts->resolve(backend, keys, model.parts.count, arena, &image->correlations);
    EACH(row, image->correlations)
        image->digest += ROW(hash_id(&row->id), (int64_t)row->key);

    receipts->list_unmatched(backend, (struct message_id){0}, ALL, arena, &image->unmatched);
    EACH(row, image->unmatched)
        image->digest += keep(image, &row->content, hash_id(&row->id));
}

/* Only the ledger knows the endpoints. */
static void read_outbox(struct image *image, struct backend *backend,
                        const struct receipts_interface *receipts, struct ledger_entries ledger)
{
    struct arena *arena = &image->arena;
    EACH(entry, ledger) {
        if (!bytes_starts_with(entry->name, BYTES(LEDGER_OUTBOX "\t")))
            continue;
        struct outbox_records page = {0};
        receipts->list_outbox(backend, bytes_skip(entry->name, sizeof(LEDGER_OUTBOX)),
                              (struct position){0}, ALL, arena, &page);
        EACH(row, page) {
            image->digest +=
                ROW(keep(image, &row->content, hash_id(&row->id)), row->due, row->attempts);
            *ARRAY_ADD(arena, image->outbox) = *row;
        }
    }
}

void image_read(struct image *image, struct backend *backend, const struct backend_type *type,
                enum backend_kind kind)
{
    arena_reset(&image->arena);
    *image = (struct image){.arena = image->arena};
    const struct profile *profile = &world.settings.profile;
    if (profile->pending == kind)
        read_pending(image, backend, type->pending);
    if (profile->router_queue == kind)
        read_router_queue(image, backend, type->router_queue);
    if (profile->routed_work == kind)
        read_routed_work(image, backend, type->routed_work);
    if (profile->receipts == kind)
        read_receipts(image, backend, type->receipts);

    struct ledger_entries ledger = {0};
    type->ledger->read_all(backend, &image->arena, &ledger);
    read_outbox(image, backend, type->receipts, ledger);
    EACH(row, ledger)
        image->digest += ROW(bytes_hash(row->data, bytes_hash(row->name, 0)), row->number);
}
