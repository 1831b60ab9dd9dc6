#include "receipts/parts.h"

static bool has_key(const struct status *status, uint64_t key)
{
    EACH(handoff, status->content.handoffs) {
        EACH(part, handoff->parts) {
            if (part->correlation == key)
                return true;
        }
    }
    return false;
}

static void uncorrelate(struct receipts *receipts, const struct status *status, uint64_t key)
{
    if (key != 0)
        STORE(receipts, uncorrelate, &(struct correlation){key, status->id});
}

void parts_stop_awaiting(struct receipts *receipts, const struct status *status)
{
    EACH(handoff, status->content.handoffs) {
        EACH(part, handoff->parts)
            uncorrelate(receipts, status, part->correlation);
    }
}

const struct rpc_handoff *parts_find_unfinished(const struct status *status,
                                                struct bytes destination)
{
    EACH(handoff, status->content.handoffs) {
        if (handoff->unfinished && bytes_equal(handoff->destination, destination))
            return handoff;
    }
    return NULL;
}

void parts_drop(struct receipts *receipts, struct status *status, const struct rpc_handoff *handoff)
{
    struct rpc_status *content = &status->content;
    struct rpc_handoff dropped = *handoff;
    size_t index = (size_t)(handoff - content->handoffs.items);
    memmove(&content->handoffs.items[index], handoff + 1,
            (--content->handoffs.count - index) * sizeof(*handoff));
    EACH(part, dropped.parts) {
        if (!has_key(status, part->correlation))
            uncorrelate(receipts, status, part->correlation);
    }
    status->changed = true;
}

void parts_drop_superseded(struct receipts *receipts, struct status *status,
                           struct bytes destination)
{
    for (size_t i = status->content.handoffs.count; i-- > 0;) {
        const struct rpc_handoff *handoff = &status->content.handoffs.items[i];
        if (handoff->unfinished && handoff->reports &&
            !bytes_equal(handoff->destination, destination))
            parts_drop(receipts, status, handoff);
    }
}

static struct rpc_handoff *add_handoff(struct receipts *receipts, struct status *status)
{
    struct rpc_status *content = &status->content;
    struct rpc_handoff *handoffs =
        ARENA_NEW(&receipts->step->arena, struct rpc_handoff, content->handoffs.count + 1);
    for (size_t i = 0; i < content->handoffs.count; i++)
        handoffs[i] = content->handoffs.items[i];
    content->handoffs.items = handoffs;
    status->changed = true;
    return &handoffs[content->handoffs.count++];
}

/* Copies what receipts have said of the part, if it is among the earlier ones. */
static void recall_state(const struct rpc_handoff *earlier, uint32_t number, struct rpc_part *part)
{
    EACH(known, earlier->parts) {
        if (known->number == number && bytes_equal(known->provider_id, part->provider_id)) {
            part->state = known->state;
            part->shared = known->shared;
        }
    }
}

static void await(struct receipts *receipts, const struct status *status,
                  const struct rpc_handoff *handoff, const struct rpc_part *part)
{
    uint64_t key = part->correlation;
    if (key == 0 || has_key(status, key))
        return;
    struct correlation correlation = {key, status->id};
    STORE(receipts, correlate, &correlation);
    *ARRAY_ADD(&receipts->step->arena, receipts->correlated) = correlation;
    /* An early receipt that names nobody is held under this key. */
    correlation.key = parts_correlation(handoff, part);
    *ARRAY_ADD(&receipts->step->arena, receipts->correlated) = correlation;
}

const struct rpc_handoff *parts_record(struct receipts *receipts, struct status *status,
                                       struct rpc_handoff given)
{
    struct rpc_handoff earlier = {0};
    const struct rpc_handoff *unfinished = parts_find_unfinished(status, given.destination);
    if (unfinished != NULL) {
        earlier = *unfinished;
        parts_drop(receipts, status, unfinished);
    }
    if (given.reports)
        parts_drop_superseded(receipts, status, given.destination);
    /* An end of our own making names no parts, but the provider still has those that it took. */
    if (given.parts.count == 0 && given.ending != RPC_ENDING_SUBMITTED)
        given.parts = earlier.parts;
    if (earlier.sent_at != 0)
        given.sent_at = earlier.sent_at;

    bool listens =
        given.reports && given.ending == RPC_ENDING_SUBMITTED && status->content.finished_at == 0;
    struct rpc_handoff *handoff = add_handoff(receipts, status);
    *handoff = given;
    if (!listens && !given.unfinished)
        handoff->recipient = (struct bytes){0};
    handoff->parts.items = ARENA_NEW(&receipts->step->arena, struct rpc_part, given.parts.count);
    handoff->parts.count = 0;
    struct number recipient = number_of_address(handoff->recipient);
    EACH(part, given.parts) {
        struct rpc_part kept = {.provider_id = part->provider_id,
                                .correlation =
                                    listens ? recipient_key(part->correlation, recipient) : 0,
                                .number = part->number};
        uint32_t number = part->number != 0 ? part->number : (uint32_t)handoff->parts.count + 1;
        recall_state(&earlier, number, &kept);
        await(receipts, status, handoff, &kept);
        handoff->parts.items[handoff->parts.count++] = kept;
    }
    return handoff;
}

bool parts_are_awaited(const struct rpc_handoff *handoff)
{
    EACH(part, handoff->parts) {
        if (part->correlation != 0)
            return true;
    }
    return false;
}

uint64_t parts_correlation(const struct rpc_handoff *handoff, const struct rpc_part *part)
{
    return recipient_key(part->correlation, number_of_address(handoff->recipient));
}

struct number parts_recipient(const struct status *status, const struct rpc_handoff *handoff)
{
    /* An earlier release stored no recipient, and so its keys have no tag. */
    struct envelope summary;
    struct error error;
    if (handoff->recipient.size == 0 && envelope_decode(status->content.envelope, &summary, &error))
        return number_of_address(summary.to.text);
    return number_of_address(handoff->recipient);
}

enum rpc_progress parts_verdict(const struct rpc_handoff *handoff)
{
    if (handoff->unfinished)
        return RPC_PROGRESS_SUBMITTED;
    enum rpc_progress verdict = RPC_PROGRESS_DELIVERED;
    EACH(part, handoff->parts) {
        if (part->correlation != 0 && !state_is_final(part->state))
            return RPC_PROGRESS_SUBMITTED;
        if (part->correlation != 0 && part->state != RPC_STATE_DELIVERED)
            verdict = RPC_PROGRESS_UNKNOWN;
    }
    return verdict;
}
