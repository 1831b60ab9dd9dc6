#include "coordinator/handoff.h"

#include "coordinator/parts.h"
#include "coordinator/state.h"

/* How long after a message's validity the provider's own word of its expiry may take. */
#define EXPIRY_MARGIN HOUR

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
    [RPC_ENDING_UNANSWERED] = {RPC_PROGRESS_UNKNOWN, RECEIPT_FAILED, RPC_STATE_UNKNOWN},
};

const struct rpc_handoff *handoff_find(const struct status *status, struct bytes destination,
                                       uint32_t generation)
{
    EACH(handoff, status->content.handoffs) {
        if (!handoff->unfinished && handoff->generation == generation &&
            bytes_equal(handoff->destination, destination))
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

void handoff_conclude(struct coordinator *coordinator, struct status *status,
                      enum rpc_progress progress, struct rpc_event event)
{
    parts_stop_awaiting(coordinator, status);
    status->content.error = event.error;
    status_finish(coordinator, status, progress);
    handoff_tell(coordinator, status, event);
}

void handoff_judge(struct coordinator *coordinator, struct status *status,
                   const struct rpc_handoff *handoff, struct rpc_event event)
{
    enum rpc_progress verdict = parts_verdict(handoff);
    if (verdict == RPC_PROGRESS_SUBMITTED || verdict == status->content.progress)
        return;
    bool delivered = verdict == RPC_PROGRESS_DELIVERED;
    event.kind = delivered ? RECEIPT_DELIVERED : RECEIPT_FAILED;
    if (!delivered || !event.from_receipt)
        event.state = delivered ? RPC_STATE_DELIVERED : RPC_STATE_UNKNOWN;
    handoff_conclude(coordinator, status, verdict, event);
}

static int64_t expiry_of(const struct coordinator *coordinator, const struct envelope *envelope)
{
    const struct source *source = sources_find(coordinator, envelope->id);
    return source != NULL ? source->message.expires_at
                          : message_times_of(coordinator, envelope).expires_at;
}

/* A provider may deliver for as long as the validity that it was given. */
static int64_t receipt_deadline(const struct coordinator *coordinator,
                                const struct envelope *envelope)
{
    int64_t timeout = coordinator->settings->dlr.timeout;
    if (envelope->expires_at == 0)
        return coordinator->now + timeout;
    return MAX(coordinator->now + timeout,
               expiry_of(coordinator, envelope) + MIN(timeout, EXPIRY_MARGIN));
}

bool handoff_extend_wait(struct coordinator *coordinator, struct status *status)
{
    struct envelope summary;
    struct error error;
    if (!envelope_decode(status->content.envelope, &summary, &error) ||
        summary.expiry_is_relative ||
        from_wall_clock(coordinator, summary.expires_at) <= coordinator->now)
        return false;
    status->deadline = receipt_deadline(coordinator, &summary);
    status->changed = true;
    return true;
}

struct status *handoff_obtain_status(struct coordinator *coordinator,
                                     const struct envelope *envelope)
{
    struct status *status = statuses_find(coordinator, envelope->id);
    if (status != NULL)
        return status;
    status = statuses_create(coordinator, envelope->id);
    status->content.envelope = status_summarise(coordinator, envelope, &coordinator->arena);
    /* If the reporting destination has yet to end, this is the latest that it can. */
    status->deadline = MAX(expiry_of(coordinator, envelope), coordinator->now) +
                       coordinator->settings->dlr.timeout;
    return status;
}

static const struct rpc_handoff *append(struct coordinator *coordinator, struct status *status,
                                        const struct rpc_outcome *outcome)
{
    struct rpc_handoff handoff = {
        .destination = outcome->destination,
        .generation = outcome->generation,
        .reports = outcome->reports,
        .ending = outcome->ending,
        .parts = {outcome->parts.items, outcome->parts.count},
        .sent_at = stamp_of_sending(coordinator, outcome->sent_at),
        .reason = outcome->reason,
        .recipient = outcome->recipient,
    };
    return parts_record(coordinator, status, handoff);
}

void handoff_record(struct coordinator *coordinator, const struct envelope *envelope,
                    const struct rpc_outcome *outcome)
{
    struct status *status = handoff_obtain_status(coordinator, envelope);
    if (handoff_find(status, outcome->destination, outcome->generation) != NULL)
        return;

    const struct rpc_handoff *handoff = append(coordinator, status, outcome);
    coordinator->counters.endings[outcome->ending]++;
    *ARRAY_ADD(&coordinator->arena, coordinator->step.handed_off) = envelope->id;
    struct rpc_status *content = &status->content;
    if (!outcome->reports || content->finished_at != 0)
        return;
    /* A provider has it from before a restart, and only that receipt can say how it ended. */
    bool awaits = parts_are_awaited(handoff);
    if (!awaits && content->progress == RPC_PROGRESS_SUBMITTED)
        return;

    struct rpc_event event = handoff_event(handoff);
    event.kind = endings[outcome->ending].kind;
    event.state = endings[outcome->ending].state;
    event.error = outcome->error;
    event.text = outcome->reason;
    event.status = outcome->status;
    if (awaits) {
        content->progress = RPC_PROGRESS_SUBMITTED;
        status->deadline = receipt_deadline(coordinator, envelope);
    } else {
        content->error = outcome->error;
        status_finish(coordinator, status, endings[outcome->ending].progress);
    }
    tell(coordinator, status, envelope, event);
    /* The receipts that count may all have come while the other parts waited. */
    if (awaits)
        handoff_judge(coordinator, status, handoff, handoff_event(handoff));
}
