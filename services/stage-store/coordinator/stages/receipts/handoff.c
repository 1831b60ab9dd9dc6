#include "receipts/handoff.h"

#include "base/reader.h"
#include "common/message_times.h"
#include "receipts/outbox/items.h"
#include "receipts/parts.h"
#include "receipts/stamps.h"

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

static void tell(struct receipts *receipts, const struct status *status,
                 const struct envelope *envelope, struct rpc_event event)
{
    if ((envelope->receipt_events & event.kind) == 0 || status->is_silent)
        return;
    /* A receipt quotes the start of the text, and a JSON callback has no use for its words. */
    if (envelope->origin == ORIGIN_JSON && event.from_receipt)
        event.text = (struct bytes){0};
    event.envelope = status->content.envelope;
    event.occurred_at = to_wall_clock(receipts->step, receipts->step->now);
    event.message_id = status->id;
    if (envelope->segments.size == 0) {
        outbox_post(receipts, envelope, &event);
        return;
    }
    struct reader segments = reader_of(envelope->segments);
    for (struct segment segment; segment_next(&segments, &segment);) {
        event.message_id = segment.id;
        if (segment.receipt_events & event.kind)
            outbox_post(receipts, envelope, &event);
    }
}

/* Tells the sender of `event`, if it asked for that kind. Fills in the envelope, time and id. */
static void handoff_tell(struct receipts *receipts, const struct status *status,
                         struct rpc_event event)
{
    struct envelope envelope;
    struct error error;
    if (envelope_decode(status->content.envelope, &envelope, &error))
        tell(receipts, status, &envelope, event);
}

void handoff_conclude(struct receipts *receipts, struct status *status, enum rpc_progress progress,
                      struct rpc_event event)
{
    parts_stop_awaiting(receipts, status);
    status->content.error = event.error;
    status_finish(receipts, status, progress);
    handoff_tell(receipts, status, event);
}

/* Concludes the status if the handoff has a receipt for every awaited part, and none has failed. */
static void handoff_judge(struct receipts *receipts, struct status *status,
                          const struct rpc_handoff *handoff, struct rpc_event event)
{
    enum rpc_progress verdict = parts_verdict(handoff);
    if (verdict == RPC_PROGRESS_SUBMITTED || verdict == status->content.progress)
        return;
    bool delivered = verdict == RPC_PROGRESS_DELIVERED;
    event.kind = delivered ? RECEIPT_DELIVERED : RECEIPT_FAILED;
    if (!delivered || !event.from_receipt)
        event.state = delivered ? RPC_STATE_DELIVERED : RPC_STATE_UNKNOWN;
    handoff_conclude(receipts, status, verdict, event);
}

/* A provider may deliver for as long as the validity that it was given. */
static int64_t receipt_deadline(const struct receipts *receipts, const struct envelope *envelope,
                                int64_t expires_at)
{
    int64_t timeout = receipts->step->settings->dlr.timeout;
    if (envelope->expires_at == 0)
        return receipts->step->now + timeout;
    return MAX(receipts->step->now + timeout, expires_at + MIN(timeout, EXPIRY_MARGIN));
}

bool handoff_extend_wait(struct receipts *receipts, struct status *status)
{
    struct envelope summary;
    struct error error;
    if (!envelope_decode(status->content.envelope, &summary, &error) ||
        summary.expiry_is_relative ||
        from_wall_clock(receipts->step, summary.expires_at) <= receipts->step->now)
        return false;
    status->deadline =
        receipt_deadline(receipts, &summary, message_times_of(receipts->step, &summary).expires_at);
    status->changed = true;
    return true;
}

struct status *handoff_obtain_status(struct receipts *receipts, const struct envelope *envelope,
                                     int64_t expires_at)
{
    struct status *status = statuses_find(receipts, envelope->id);
    if (status != NULL)
        return status;
    status = statuses_create(receipts, envelope->id);
    status->content.envelope = status_summarise(receipts, envelope, &receipts->step->arena);
    /* If the reporting destination has yet to end, this is the latest that it can. */
    status->deadline = MAX(expires_at, receipts->step->now) + receipts->step->settings->dlr.timeout;
    return status;
}

static const struct rpc_handoff *append(struct receipts *receipts, struct status *status,
                                        const struct rpc_outcome *outcome)
{
    struct rpc_handoff handoff = {
        .destination = outcome->destination,
        .generation = outcome->generation,
        .reports = outcome->reports,
        .ending = outcome->ending,
        .parts = {outcome->parts.items, outcome->parts.count},
        .sent_at = stamp_of_sending(receipts, outcome->sent_at),
        .reason = outcome->reason,
        .recipient = outcome->recipient,
    };
    return parts_record(receipts, status, handoff);
}

void handoff_record(struct receipts *receipts, const struct envelope *envelope, int64_t expires_at,
                    const struct rpc_outcome *outcome)
{
    struct status *status = handoff_obtain_status(receipts, envelope, expires_at);
    if (handoff_find(status, outcome->destination, outcome->generation) != NULL)
        return;

    const struct rpc_handoff *handoff = append(receipts, status, outcome);
    receipts->step->counters.endings[outcome->ending]++;
    *ARRAY_ADD(&receipts->step->arena, receipts->handed_off) = envelope->id;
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
        status_count(receipts, status, envelope);
        status->deadline = receipt_deadline(receipts, envelope, expires_at);
    } else {
        content->error = outcome->error;
        status_finish(receipts, status, endings[outcome->ending].progress);
    }
    tell(receipts, status, envelope, event);
    /* The receipts that count may all have come while the other parts waited. */
    if (awaits)
        handoff_judge(receipts, status, handoff, handoff_event(handoff));
}

static const struct rpc_part *first_undelivered(const struct rpc_handoff *handoff)
{
    EACH(part, handoff->parts) {
        if (part->correlation != 0 && part->state != RPC_STATE_DELIVERED)
            return part;
    }
    return NULL;
}

void handoff_apply_receipt(struct receipts *receipts, struct match match,
                           const struct rpc_receipt *receipt)
{
    struct rpc_event event = handoff_event(match.handoff);
    event.state = receipt->state;
    event.error = receipt->error;
    event.text = receipt->text;
    event.from_receipt = true;

    if (!receipt->final) {
        enum rpc_state state = state_is_final(receipt->state) ? RPC_STATE_ENROUTE : receipt->state;
        /* One part speaks for a long message, and says each thing once. */
        event.kind = RECEIPT_INTERIM;
        if (match.status->content.finished_at == 0 && match.part->state != state &&
            match.part == first_undelivered(match.handoff))
            handoff_tell(receipts, match.status, event);
        match.part->state = state;
    } else if (receipt->state == RPC_STATE_DELIVERED || receipt->state == RPC_STATE_ACCEPTED) {
        match.part->state = RPC_STATE_DELIVERED;
        handoff_judge(receipts, match.status, match.handoff, event);
    } else if (receipt->state == RPC_STATE_UNKNOWN || !state_is_final(receipt->state)) {
        match.part->state = RPC_STATE_UNKNOWN;
        handoff_judge(receipts, match.status, match.handoff, event);
    } else {
        match.part->state = receipt->state;
        bool expired = receipt->state == RPC_STATE_EXPIRED;
        event.kind = expired ? RECEIPT_EXPIRED : RECEIPT_FAILED;
        handoff_conclude(receipts, match.status,
                         expired ? RPC_PROGRESS_EXPIRED : RPC_PROGRESS_FAILED, event);
    }
    match.status->changed = true;
}
