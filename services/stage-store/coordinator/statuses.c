#include "coordinator/sealed.h"
#include "coordinator/state.h"

void statuses_init(struct statuses *statuses)
{
    statuses->stamps = (struct stamps){0};
    tally_init(&statuses->awaited, STAGE_RECEIPTS, LEDGER_AWAITED);
    tally_init(&statuses->finished, STAGE_RECEIPTS, LEDGER_FINISHED);
    tally_init(&statuses->unmatched, STAGE_RECEIPTS, LEDGER_UNMATCHED);
}

void statuses_free(struct statuses *statuses)
{
    tally_free(&statuses->awaited);
    tally_free(&statuses->finished);
    tally_free(&statuses->unmatched);
}

struct status *statuses_find(const struct coordinator *coordinator, struct message_id id)
{
    struct status *status;
    HASH_FIND_ID(coordinator->step.statuses, id, status);
    return status;
}

static struct status *add(struct coordinator *coordinator, struct message_id id)
{
    struct status *status = ARENA_NEW(&coordinator->arena, struct status, 1);
    status->id = id;
    HASH_ADD_ID(coordinator->step.statuses, id, status);
    return status;
}

struct status *statuses_adopt(struct coordinator *coordinator, const struct status_record *record)
{
    struct status *status = statuses_find(coordinator, record->id);
    if (status != NULL)
        return status;

    status = add(coordinator, record->id);
    status->stored = true;
    status->stored_unfinished = !record->finished;
    status->deadline = record->due;
    if (!sealed_decode(RPC_STATUS_FIELDS, record->content, &status->content, &coordinator->arena)) {
        log_error("the status of message %s is damaged in storage; it is marked unknown",
                  message_id_format(record->id).text);
        coordinator->counters.quarantined++;
        status->content = (struct rpc_status){.progress = RPC_PROGRESS_UNKNOWN,
                                              .finished_at = record->finished ? record->due : 0};
        status->changed = true;
        if (!record->finished)
            status_finish(coordinator, status, RPC_PROGRESS_UNKNOWN);
    }
    return status;
}

void statuses_load(struct coordinator *coordinator, struct message_ids ids)
{
    struct message_ids missing = {0};
    EACH(id, ids) {
        if (statuses_find(coordinator, *id) == NULL)
            *ARRAY_ADD(&coordinator->arena, missing) = *id;
    }
    if (missing.count == 0)
        return;

    message_ids_make_distinct(&missing);
    struct status_records found = {0};
    STORE(&coordinator->storage, receipts, read_statuses, missing, &coordinator->arena, &found);
    EACH(record, found)
        statuses_adopt(coordinator, record);
}

struct status *statuses_create(struct coordinator *coordinator, struct message_id id)
{
    struct status *status = add(coordinator, id);
    status->changed = true;
    tally_add(coordinator, &coordinator->statuses.awaited, 1);
    return status;
}

struct bytes status_summarise(struct coordinator *coordinator, const struct envelope *envelope,
                              struct arena *arena)
{
    struct envelope summary = envelope_summary(envelope);
    buffer_clear(&coordinator->scratch);
    envelope_encode(&summary, &coordinator->scratch);
    return arena_copy(arena, buffer_bytes(&coordinator->scratch));
}

void status_finish(struct coordinator *coordinator, struct status *status,
                   enum rpc_progress progress)
{
    if (status->content.finished_at == 0) {
        tally_add(coordinator, &coordinator->statuses.awaited, -1);
        tally_add(coordinator, &coordinator->statuses.finished, 1);
    }
    status->content.progress = progress;
    status->content.finished_at = coordinator->now;
    sweeps_expect_finished(&coordinator->sweeps, coordinator->now);
    status->changed = true;
}

static int compare_statuses(const struct status *a, const struct status *b)
{
    return message_id_compare(a->id, b->id);
}

void statuses_write(struct coordinator *coordinator)
{
    /* Binds answer out of turn, and an index takes rows fastest in its own order. */
    HASH_SORT(coordinator->step.statuses, compare_statuses);
    for (struct status *status = coordinator->step.statuses; status; status = status->hh.next) {
        if (!status->changed)
            continue;
        bool finished = status->content.finished_at != 0;
        if (finished == status->stored_unfinished)
            shares_count_status(coordinator, status->content.envelope, finished ? -1 : 1);
        struct status_record record = {
            .id = status->id,
            .finished = finished,
            .due = finished ? status->content.finished_at : status->deadline,
            .content = sealed_encode(RPC_STATUS_FIELDS, &status->content, &coordinator->scratch),
        };
        if (status->stored)
            STORE(&coordinator->storage, receipts, update_status, &record);
        else
            STORE(&coordinator->storage, receipts, add_status, &record);
    }
    HASH_CLEAR(hh, coordinator->step.statuses);
}

int64_t statuses_count_outstanding(const struct coordinator *coordinator)
{
    return coordinator->statuses.awaited.value + coordinator->statuses.unmatched.value +
           coordinator->outbox.depth;
}
