#include "receipts/statuses.h"

#include "common/checksummed.h"

struct status *statuses_find(const struct receipts *receipts, struct message_id id)
{
    struct status *status;
    HASH_FIND_ID(receipts->statuses, id, status);
    return status;
}

static struct status *add(struct receipts *receipts, struct message_id id)
{
    struct status *status = ARENA_NEW(&receipts->step->arena, struct status, 1);
    status->id = id;
    HASH_ADD_ID(receipts->statuses, id, status);
    return status;
}

struct status *statuses_adopt(struct receipts *receipts, const struct status_record *record)
{
    struct status *status = statuses_find(receipts, record->id);
    if (status != NULL)
        return status;

    status = add(receipts, record->id);
    status->stored = true;
    status->is_counted = !record->finished;
    status->deadline = record->due;
    if (!checksummed_decode(RPC_STATUS_FIELDS, record->content, &status->content,
                            &receipts->step->arena)) {
        log_error("the status of message %s is damaged in storage; it is marked unknown",
                  message_id_format(record->id).text);
        receipts->step->counters.quarantined++;
        status->content = (struct rpc_status){.progress = RPC_PROGRESS_UNKNOWN,
                                              .finished_at = record->finished ? record->due : 0};
        status->changed = true;
        if (!record->finished)
            status_finish(receipts, status, RPC_PROGRESS_UNKNOWN);
    }
    return status;
}

void statuses_load(struct receipts *receipts, struct message_ids ids)
{
    struct message_ids missing = {0};
    EACH(id, ids) {
        if (statuses_find(receipts, *id) == NULL)
            *ARRAY_ADD(&receipts->step->arena, missing) = *id;
    }
    if (missing.count == 0)
        return;

    message_ids_make_distinct(&missing);
    struct status_records found = {0};
    STORE(receipts, read_statuses, missing, &receipts->step->arena, &found);
    EACH(record, found)
        statuses_adopt(receipts, record);
}

struct status *statuses_create(struct receipts *receipts, struct message_id id)
{
    struct status *status = add(receipts, id);
    status->changed = true;
    tally_add(receipts->step, &receipts->awaited, 1);
    return status;
}

struct bytes status_summarise(struct receipts *receipts, const struct envelope *envelope,
                              struct arena *arena)
{
    struct envelope summary = envelope_summary(envelope);
    buffer_clear(&receipts->step->scratch);
    envelope_encode(&summary, &receipts->step->scratch);
    return arena_copy(arena, buffer_bytes(&receipts->step->scratch));
}

void status_count(struct receipts *receipts, struct status *status, const struct envelope *envelope)
{
    if (!status->is_counted)
        shares_count_status(receipts->step, envelope, status->content.envelope.size, 1);
    status->is_counted = true;
}

void status_finish(struct receipts *receipts, struct status *status, enum rpc_progress progress)
{
    if (status->content.finished_at == 0) {
        tally_add(receipts->step, &receipts->awaited, -1);
        tally_add(receipts->step, &receipts->finished, 1);
    }
    status->content.progress = progress;
    status->content.finished_at = receipts->step->now;
    statuses_expect_finished(receipts, receipts->step->now);
    status->changed = true;
}

static int compare_statuses(const struct status *a, const struct status *b)
{
    return message_id_compare(a->id, b->id);
}

void statuses_write(struct receipts *receipts)
{
    /* Binds answer out of order, and an index takes rows fastest in its own order. */
    HASH_SORT(receipts->statuses, compare_statuses);
    for (struct status *status = receipts->statuses; status; status = status->hh.next) {
        if (!status->changed)
            continue;
        bool finished = status->content.finished_at != 0;
        struct envelope summary;
        struct error error;
        if (finished == status->is_counted &&
            envelope_decode(status->content.envelope, &summary, &error))
            shares_count_status(receipts->step, &summary, status->content.envelope.size,
                                finished ? -1 : 1);
        struct status_record record = {
            .id = status->id,
            .finished = finished,
            .due = finished ? status->content.finished_at : status->deadline,
            .content =
                checksummed_encode(RPC_STATUS_FIELDS, &status->content, &receipts->step->scratch),
        };
        if (status->stored)
            STORE(receipts, update_status, &record);
        else
            STORE(receipts, add_status, &record);
    }
    HASH_CLEAR(hh, receipts->statuses);
}

int64_t statuses_count_outstanding(const struct receipts *receipts)
{
    return receipts->awaited.value + receipts->unmatched.depth.value + receipts->outbox.depth;
}

void statuses_expect_finished(struct receipts *receipts, int64_t finished_at)
{
    if (finished_at <= receipts->finished_cursor.due)
        receipts->finished_cursor = (struct position){.due = finished_at};
}

/* A pending message has its places already, as draining cannot refuse. */
int64_t statuses_places_left(const struct receipts *receipts)
{
    const int64_t *totals = receipts->step->shares.totals;
    int64_t taken = MAX(statuses_count_outstanding(receipts),
                        totals[SHARE_RECEIPTS] + receipts->unmatched.depth.value);
    return receipts->step->settings->dlr.capacity - taken - totals[SHARE_LISTENERS];
}

struct status_records statuses_list(struct receipts *receipts, bool finished, struct position after,
                                    int64_t until, size_t limit)
{
    struct status_records page = {0};
    STORE(receipts, list_statuses, finished, after, until, limit, &receipts->step->arena, &page);
    return page;
}

void statuses_remove(struct receipts *receipts, const struct status_record *record)
{
    STORE(receipts, remove_status, record->id);
    tally_add(receipts->step, &receipts->finished, -1);
    tally_add(receipts->step, &receipts->dropped_until,
              MAX(record->due - receipts->dropped_until.value, 0));
}
