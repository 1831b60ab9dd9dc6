#include "backends/memory/store.h"

struct selection_row {
    struct row row;
    uint8_t priority;
};

static void select_message(struct backend *backend, const struct selection *selection)
{
    struct selection_row head = {.row.id = selection->id, .priority = selection->priority};
    table_insert(table_of(backend, TABLE_SELECTIONS),
                 row_create(&head, sizeof(head), BYTES(""), BYTES("")));
}

static void restore(struct backend *backend, struct message_id after, size_t limit,
                    struct arena *arena, struct selections *found)
{
    struct scan scan = table_scan_after(table_of(backend, TABLE_SELECTIONS), after, limit);
    EACH_ROW(struct selection_row, selection, scan)
        *ARRAY_ADD(arena, *found) = (struct selection){selection->row.id, selection->priority};
}

static void forget(struct backend *backend, struct message_id id)
{
    table_remove(table_of(backend, TABLE_SELECTIONS), id, 0);
}

const struct router_queue_interface memory_router_queue = {
    .select = select_message,
    .restore = restore,
    .forget = forget,
};
