#include "coordinator/completion.h"

#include "coordinator/doubts.h"
#include "coordinator/handoff.h"
#include "coordinator/receipts.h"
#include "coordinator/state.h"

static void load_all(struct coordinator *coordinator, struct message_ids ids)
{
    sources_load(coordinator, ids);
    records_load(coordinator, ids);
    statuses_load(coordinator, ids);
}

/* Removes the message from every stage. */
static void finish(struct coordinator *coordinator, const struct envelope *envelope)
{
    record_remove(coordinator, records_find(coordinator, envelope->id));
    router_queue_forget(coordinator, envelope->id);
    sources_remove(coordinator, envelope->id);
    const struct status *status = statuses_find(coordinator, envelope->id);
    if (status != NULL && status->content.finished_at != 0)
        sweeps_expect_finished(&coordinator->sweeps, status->content.finished_at);
}

static void make_terminal(struct coordinator *coordinator, const struct envelope *envelope,
                          struct work *work)
{
    if (record_count_unfinished(records_find(coordinator, work->id)) == 1) {
        finish(coordinator, envelope);
        return;
    }
    struct work terminal = *work;
    terminal.lane.state = WORK_TERMINAL;
    work_transfer(coordinator, work, &terminal);
    coordinator->step.copy_ended = true;
}

/* The source's envelope; failing that, the copy in an outcome; failing that, just the id. */
static struct envelope best_envelope(const struct coordinator *coordinator, struct message_id id,
                                     struct bytes copy)
{
    const struct source *source = sources_find(coordinator, id);
    if (source != NULL)
        return source_envelope(source);
    struct envelope envelope;
    struct error error;
    if (copy.size > 0 && envelope_decode(copy, &envelope, &error) &&
        message_id_equal(envelope.id, id))
        return envelope;
    return (struct envelope){.id = id, .accepted_at = message_id_time(id)};
}

static void end_work(struct coordinator *coordinator, struct work *work, struct rpc_outcome outcome)
{
    struct envelope envelope = best_envelope(coordinator, work->id, outcome.envelope);
    outcome.destination = work->lane.destination;
    outcome.generation = work->generation;
    outcome.reports = work->reports;
    handoff_record(coordinator, &envelope, &outcome);
    make_terminal(coordinator, &envelope, work);
}

/* An end of our own making is only the truth if no provider can have the message unseen. */
static struct rpc_outcome own_outcome(struct coordinator *coordinator, bool in_doubt,
                                      enum rpc_ending ending, struct bytes reason)
{
    if (in_doubt) {
        ending = RPC_ENDING_UNANSWERED;
        reason =
            bytes_of(arena_format(&coordinator->arena, "%.*s, but a provider may have it already",
                                  BYTES_ARGUMENTS(reason)));
    }
    return (struct rpc_outcome){.ending = ending, .reason = reason, .reports = true};
}

/* The message's status and doubt are loaded. */
static void end_unsent(struct coordinator *coordinator, struct work *work, enum rpc_ending ending,
                       struct bytes reason)
{
    bool in_doubt = doubts_concern(coordinator, work->id, work);
    end_work(coordinator, work, own_outcome(coordinator, in_doubt, ending, reason));
}

/* Whether an outcome that matches no recorded destination is for one that a restart lost. */
static bool was_lost(const struct coordinator *coordinator, const struct rpc_outcome *outcome)
{
    if (!work_may_be_lost(coordinator, outcome->id))
        return false;
    if (sources_find(coordinator, outcome->id) != NULL)
        return true;
    return !profile_is_durable(&coordinator->settings->profile) && outcome->envelope.size > 0 &&
           statuses_find(coordinator, outcome->id) == NULL;
}

static struct claim *find_claim(const struct coordinator *coordinator,
                                const struct rpc_outcome *outcome)
{
    struct link *link = link_find(&coordinator->links, outcome->destination);
    return claims_find(&coordinator->claims,
                       (struct claim_key){outcome->id, link, outcome->generation});
}

static void apply_outcome(struct coordinator *coordinator, const struct rpc_outcome *outcome)
{
    struct work *work = record_find_work(records_find(coordinator, outcome->id),
                                         outcome->destination, outcome->generation);
    if (work != NULL && work->lane.state != WORK_TERMINAL) {
        end_work(coordinator, work, *outcome);
        return;
    }
    if (work == NULL && was_lost(coordinator, outcome)) {
        struct envelope envelope = best_envelope(coordinator, outcome->id, outcome->envelope);
        handoff_record(coordinator, &envelope, outcome);
    }
    claims_drop(&coordinator->claims, find_claim(coordinator, outcome));
}

static bool check_outcomes(const struct rpc_complete_request *request, struct error *error)
{
    EACH(outcome, request->outcomes) {
        if (outcome->ending > RPC_ENDING_UNANSWERED || !link_name_is_valid(outcome->destination) ||
            outcome->parts.count > MESSAGE_MOST_PARTS)
            return FAIL(error, ERROR_INVALID, "the outcome of message %s is malformed",
                        message_id_format(outcome->id).text);
    }
    return true;
}

void completion_complete(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_complete_request *request = call->request;
    struct rpc_complete_response *response = call->response;
    if (!check_outcomes(request, &call->failure))
        return;

    /* The usual message has one destination and no past, and its claim says all there is. */
    struct message_ids ids = {0}, unusual = {0};
    EACH(outcome, request->outcomes) {
        const struct claim *claim = find_claim(coordinator, outcome);
        bool alone = claim != NULL && claim->work.slot_count == 1;
        if (alone)
            records_assume(coordinator, &claim->work);
        if (!alone || claim->work.begun || predates_epoch(coordinator, outcome->id))
            *ARRAY_ADD(&coordinator->arena, unusual) = outcome->id;
        *ARRAY_ADD(&coordinator->arena, ids) = outcome->id;
    }
    sources_load(coordinator, ids);
    load_all(coordinator, unusual);

    EACH(outcome, request->outcomes)
        apply_outcome(coordinator, outcome);
    receipts_match_early(coordinator);
    response->receipts.count = request->receipts.count;
    response->receipts.items = receipts_resolve(coordinator, request->receipts.items,
                                                request->receipts.count, call->arena);
}

void completion_end_work(struct coordinator *coordinator, struct work *work, enum rpc_ending ending,
                         struct bytes reason)
{
    statuses_load(coordinator, (struct message_ids){&work->id, 1});
    doubts_load(coordinator, (struct message_ids){&work->id, 1});
    end_unsent(coordinator, work, ending, reason);
}

void completion_fail_work(struct coordinator *coordinator, const struct work *work,
                          struct bytes reason)
{
    struct message_id id = work->id;
    records_load(coordinator, (struct message_ids){&id, 1});
    struct work *recorded =
        record_find_work(records_find(coordinator, id), work->lane.destination, work->generation);
    if (recorded != NULL)
        completion_end_work(coordinator, recorded, RPC_ENDING_FAILED, reason);
}

/* The message's record, status and doubt are loaded. */
static void end_message(struct coordinator *coordinator, const struct source *source,
                        enum rpc_ending ending, struct bytes reason)
{
    struct works works = records_find(coordinator, source->message.id)->works;
    if (works.count == 0) {
        struct envelope envelope = source_envelope(source);
        struct rpc_outcome outcome = own_outcome(
            coordinator, doubts_concern(coordinator, envelope.id, NULL), ending, reason);
        handoff_record(coordinator, &envelope, &outcome);
        finish(coordinator, &envelope);
    }
    EACH(work, works) {
        if (work->lane.state != WORK_TERMINAL && !claims_hold_work(coordinator, work))
            end_unsent(coordinator, work, ending, reason);
    }
}

void completion_end_message(struct coordinator *coordinator, const struct source *source,
                            enum rpc_ending ending, struct bytes reason)
{
    struct message_id id = source->message.id;
    load_all(coordinator, (struct message_ids){&id, 1});
    doubts_load(coordinator, (struct message_ids){&id, 1});
    end_message(coordinator, source, ending, reason);
}

void completion_expire(struct coordinator *coordinator, struct message_ids ids)
{
    load_all(coordinator, ids);
    doubts_load(coordinator, ids);
    EACH(id, ids) {
        const struct source *source = sources_find(coordinator, *id);
        if (source != NULL && !claims_hold_lost(coordinator, *id))
            end_message(coordinator, source, RPC_ENDING_EXPIRED,
                        BYTES("it expired before it could be sent"));
    }
}

void completion_purge(struct coordinator *coordinator, const struct source *source,
                      struct work *work)
{
    /* "Cancelled" promises that nothing was sent or will be, which a try or a copy belies. */
    bool untouched = statuses_find(coordinator, source->message.id) == NULL &&
                     (work == NULL || (work->slot_count == 1 && !work_was_tried(work)));
    enum rpc_ending ending = untouched ? RPC_ENDING_CANCELLED : RPC_ENDING_FAILED;
    if (work == NULL)
        end_message(coordinator, source, ending, BYTES("an operator purged it"));
    else
        end_unsent(coordinator, work, ending, BYTES("an operator purged it"));
}

static bool reconcile(struct coordinator *coordinator, const struct status *status)
{
    const struct source *source = sources_find(coordinator, status->id);
    if (source == NULL)
        return false;
    struct envelope envelope = source_envelope(source);
    /* A cancelled message has ended whole, whatever destinations it would be given now. */
    if (handoff_find(status, BYTES(""), 0) != NULL ||
        status->content.progress == RPC_PROGRESS_CANCELLED) {
        finish(coordinator, &envelope);
        return true;
    }
    bool changed = false;
    struct works works = records_find(coordinator, status->id)->works;
    EACH(work, works) {
        if (work->lane.state != WORK_TERMINAL &&
            handoff_find(status, work->lane.destination, work->generation) != NULL) {
            make_terminal(coordinator, &envelope, work);
            changed = true;
        }
    }
    return changed;
}

size_t completion_reconcile(struct coordinator *coordinator, struct message_ids ids)
{
    statuses_load(coordinator, ids);
    struct message_ids known = {0};
    EACH(id, ids) {
        if (statuses_find(coordinator, *id) != NULL)
            *ARRAY_ADD(&coordinator->arena, known) = *id;
    }
    load_all(coordinator, known);

    size_t count = 0;
    EACH(id, known)
        count += reconcile(coordinator, statuses_find(coordinator, *id));
    return count;
}

void completion_drop_orphan(struct coordinator *coordinator, struct message_id id)
{
    records_load(coordinator, (struct message_ids){&id, 1});
    record_remove(coordinator, records_find(coordinator, id));
}

static struct bytes note_damage(struct coordinator *coordinator, struct message_id id)
{
    log_error("message %s is damaged in storage; it is quarantined and marked failed",
              message_id_format(id).text);
    coordinator->counters.quarantined++;
    return BYTES("its stored record is damaged");
}

void completion_quarantine_work(struct coordinator *coordinator, const struct work *work)
{
    completion_fail_work(coordinator, work, note_damage(coordinator, work->id));
}

static bool may_be_with_provider(struct coordinator *coordinator, struct message_id id)
{
    EACH(work, records_find(coordinator, id)->works) {
        if (work->reports && (work->in_doubt || claims_dispatcher_holds(coordinator, work)))
            return true;
    }
    return doubts_concern(coordinator, id, NULL) || claims_hold_lost(coordinator, id);
}

void completion_quarantine(struct coordinator *coordinator)
{
    struct message_ids damaged = coordinator->step.damaged;
    coordinator->step.damaged = (struct message_ids){0};
    records_load(coordinator, damaged);
    statuses_load(coordinator, damaged);
    doubts_load(coordinator, damaged);
    EACH(id, damaged) {
        struct envelope envelope = best_envelope(coordinator, *id, (struct bytes){0});
        struct rpc_outcome outcome =
            own_outcome(coordinator, may_be_with_provider(coordinator, *id), RPC_ENDING_FAILED,
                        note_damage(coordinator, *id));
        handoff_record(coordinator, &envelope, &outcome);
        finish(coordinator, &envelope);
    }
}
