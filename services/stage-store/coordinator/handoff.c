#include "coordinator/handoff.h"

#include "coordinator/state.h"

static const struct {
    enum rpc_progress progress;
    enum receipt_event kind;
    enum rpc_state state;
} endings[] = {
    [RPC_ENDING_SUBMITTED] = {RPC_PROGRESS_SUBMITTED, RECEIPT_SUBMITTED, RPC_STATE_ACCEPTED},
    [RPC_ENDING_REJECTED] = {RPC_PROGRESS_FAILED, RECEIPT_REJECTED, RPC_STATE_UNDELIVERABLE},
    [RPC_ENDING_EXPIRED] = {RPC_PROGRESS_EXPIRED, RECEIPT_EXPIRED, RPC_STATE_EXPIRED},
    [RPC_ENDING_FAILED] = {RPC_PROGRESS_FAILED, RECEIPT_FAILED, RPC_STATE_UNDELIVERABLE},
    [RPC_ENDING_CANCELLED] = {RPC_PROGRESS_CANCELLED, RECEIPT_FAILED, RPC_STATE_DELETED},
};

const struct rpc_handoff *handoff_find(const struct status *status, struct bytes destination,
                                       uint32_t generation)
{
    EACH(handoff, status->content.handoffs) {
        if (handoff->generation == generation && bytes_equal(handoff->destination, destination))
            return handoff;
    }
    return NULL;
}

struct rpc_event handoff_event(const struct rpc_handoff *handoff)
{
    struct rpc_event event = {.provider = handoff->destination};
    if (handoff->parts.count > 0)
        event.provider_id = handoff->parts.items[0].provider_id;
    return event;
}

static void tell(struct coordinator *coordinator, const struct status *status,
                 const struct envelope *envelope, struct rpc_event event)
{
    if ((envelope->receipt_events & event.kind) == 0)
        return;
    /* A receipt quotes the start of the text, and a JSON callback has no use for its words. */
    if (envelope->origin == ORIGIN_JSON && event.from_receipt)
        event.text = (struct bytes){0};
    event.envelope = status->content.envelope;
    event.occurred_at = to_wall_clock(coordinator, coordinator->now);
    event.message_id = status->id;
    if (envelope->segments.size == 0) {
        outbox_post(coordinator, envelope, &event);
        return;
    }
    struct reader segments = reader_of(envelope->segments);
    for (struct segment segment; segment_next(&segments, &segment);) {
        event.message_id = segment.id;
        if (segment.receipt_events & event.kind)
            outbox_post(coordinator, envelope, &event);
    }
}

void handoff_tell(struct coordinator *coordinator, const struct status *status,
                  struct rpc_event event)
{
    struct envelope envelope;
    struct error error;
    if (envelope_decode(status->content.envelope, &envelope, &error))
        tell(coordinator, status, &envelope, event);
}

static void forget_correlations(struct coordinator *coordinator, const struct status *status)
{
    EACH(handoff, status->content.handoffs) {
        EACH(part, handoff->parts) {
            if (part->correlation != 0) {
                STORE(&coordinator->storage, receipts, uncorrelate,
                      &(struct correlation){part->correlation, status->id});
            }
        }
    }
}

void handoff_conclude(struct coordinator *coordinator, struct status *status,
                      enum rpc_progress progress, struct rpc_event event)
{
    forget_correlations(coordinator, status);
    status->content.error = event.error;
    status_finish(coordinator, status, progress);
    handoff_tell(coordinator, status, event);
}

static bool has_correlation(const struct status *status, uint64_t key)
{
    EACH(handoff, status->content.handoffs) {
        EACH(part, handoff->parts) {
            if (part->correlation == key)
                return true;
        }
    }
    return false;
}

/* Only the parts whose receipts can still change the status keep their correlation. */
static bool append(struct coordinator *coordinator, struct status *status,
                   const struct rpc_outcome *outcome)
{
    struct rpc_status *content = &status->content;
    struct rpc_handoff *handoffs =
        ARENA_NEW(&coordinator->arena, struct rpc_handoff, content->handoffs.count + 1);
    for (size_t i = 0; i < content->handoffs.count; i++)
        handoffs[i] = content->handoffs.items[i];
    content->handoffs.items = handoffs;
    struct rpc_handoff *handoff = &handoffs[content->handoffs.count++];
    *handoff = (struct rpc_handoff){
        .destination = outcome->destination,
        .generation = outcome->generation,
        .reports = outcome->reports,
        .ending = outcome->ending,
        .parts.items = ARENA_NEW(&coordinator->arena, struct rpc_part, outcome->parts.count),
        .sent_at = outcome->sent_at,
        .reason = outcome->reason,
    };

    bool listens =
        outcome->reports && outcome->ending == RPC_ENDING_SUBMITTED && content->finished_at == 0;
    bool awaits = false;
    EACH(part, outcome->parts) {
        struct correlation correlation = {listens ? part->correlation : 0, status->id};
        if (correlation.key != 0 && !has_correlation(status, correlation.key)) {
            STORE(&coordinator->storage, receipts, correlate, &correlation);
            *ARRAY_ADD(&coordinator->arena, coordinator->step.correlated) = correlation;
        }
        awaits |= correlation.key != 0;
        handoff->parts.items[handoff->parts.count++] =
            (struct rpc_part){.provider_id = part->provider_id, .correlation = correlation.key};
    }
    status->changed = true;
    return awaits;
}

static struct status *create_status(struct coordinator *coordinator,
                                    const struct envelope *envelope)
{
    struct status *status = statuses_create(coordinator, envelope->id);
    status->content.envelope = status_summarise(coordinator, envelope, &coordinator->arena);
    /* If only a copy has ended, this is the latest that the reporting destination can. */
    status->deadline = MAX(message_times_of(coordinator, envelope).expires_at, coordinator->now) +
                       coordinator->settings->dlr.timeout;
    return status;
}

void handoff_record(struct coordinator *coordinator, const struct envelope *envelope,
                    const struct rpc_outcome *outcome)
{
    struct status *status = statuses_find(coordinator, envelope->id);
    if (status == NULL)
        status = create_status(coordinator, envelope);
    else if (handoff_find(status, outcome->destination, outcome->generation) != NULL)
        return;

    bool awaits = append(coordinator, status, outcome);
    coordinator->counters.endings[outcome->ending]++;
    *ARRAY_ADD(&coordinator->arena, coordinator->step.handed_off) = envelope->id;
    if (!outcome->reports || status->content.finished_at != 0)
        return;
    /* A provider has it from before a restart, and only that receipt can say how it ended. */
    if (!awaits && status->content.progress == RPC_PROGRESS_SUBMITTED)
        return;

    struct rpc_status *content = &status->content;
    struct rpc_event event = handoff_event(&content->handoffs.items[content->handoffs.count - 1]);
    event.kind = endings[outcome->ending].kind;
    event.state = endings[outcome->ending].state;
    event.error = outcome->error;
    event.text = outcome->reason;
    event.status = outcome->status;
    if (awaits) {
        content->progress = RPC_PROGRESS_SUBMITTED;
        status->deadline = coordinator->now + coordinator->settings->dlr.timeout;
    } else {
        content->error = outcome->error;
        status_finish(coordinator, status, endings[outcome->ending].progress);
    }
    tell(coordinator, status, envelope, event);
}
