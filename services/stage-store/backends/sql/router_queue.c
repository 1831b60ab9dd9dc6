#include "backends/router_queue.h"
#include "backends/sql/rows.h"

static void select_message(struct backend *backend, const struct selection *selection)
{
    rows_write(backend, SQL_SELECTION_ADD,
               ROW([SELECTION_ID] = ID(selection->id), [SELECTION_PRIORITY] =
                                                           NUMBER(selection->priority)));
}

static void restore(struct backend *backend, struct message_id after, size_t limit,
                    struct arena *arena, struct selections *found)
{
    struct result result =
        rows_list(backend, SQL_SELECTION_LIST, ROW(ID(after), NUMBER(limit)), arena);
    EACH_RESULT(row, result)
        *ARRAY_ADD(arena, *found) =
            (struct selection){row[SELECTION_ID].id, (uint8_t)row[SELECTION_PRIORITY].integer};
}

static void forget(struct backend *backend, struct message_id id)
{
    rows_write(backend, SQL_SELECTION_REMOVE, ROW(ID(id)));
}

const struct router_queue_interface sql_router_queue = {
    .select = select_message,
    .restore = restore,
    .forget = forget,
};
