#include "transitions/support/finish.h"

#include "common/message_times.h"
#include "pending/in_doubt_notes.h"
#include "receipts/handoff.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"

void finish_load(struct stages *stages, struct message_ids ids)
{
    pending_load(&stages->pending, ids);
    records_load(&stages->routed_work, ids);
    statuses_load(&stages->receipts, ids);
}

void finish_everywhere(struct stages *stages, const struct envelope *envelope)
{
    record_remove(&stages->routed_work, records_find(&stages->routed_work, envelope->id));
    router_queue_forget(&stages->router_queue, envelope->id);
    pending_remove(&stages->pending, envelope->id);
    const struct status *status = statuses_find(&stages->receipts, envelope->id);
    if (status != NULL && status->content.finished_at != 0)
        statuses_expect_finished(&stages->receipts, status->content.finished_at);
}

void finish_destination(struct stages *stages, const struct envelope *envelope, struct work *work)
{
    if (record_count_unfinished(records_find(&stages->routed_work, work->id)) == 1) {
        finish_everywhere(stages, envelope);
        return;
    }
    struct work terminal = *work;
    terminal.lane.state = WORK_TERMINAL;
    work_transfer(&stages->routed_work, work, &terminal);
    stages->step->copy_ended = true;
}

struct envelope finish_envelope(const struct stages *stages, struct message_id id,
                                struct bytes copy)
{
    const struct loaded_message *message = pending_find(&stages->pending, id);
    if (message != NULL)
        return loaded_envelope(message);
    struct envelope envelope;
    struct error error;
    if (copy.size > 0 && envelope_decode(copy, &envelope, &error) &&
        message_id_equal(envelope.id, id))
        return envelope;
    return (struct envelope){.id = id, .accepted_at = message_id_time(id)};
}

void finish_with_outcome(struct stages *stages, struct work *work, struct rpc_outcome outcome)
{
    struct envelope envelope = finish_envelope(stages, work->id, outcome.envelope);
    outcome.destination = work->lane.destination;
    outcome.generation = work->generation;
    outcome.reports = work->reports;
    finish_hand_off(stages, &envelope, &outcome);
    finish_destination(stages, &envelope, work);
}

struct rpc_outcome finish_own_outcome(struct stages *stages, bool in_doubt, enum rpc_ending ending,
                                      struct bytes reason)
{
    if (in_doubt) {
        ending = RPC_ENDING_UNANSWERED;
        reason =
            bytes_of(arena_format(&stages->step->arena, "%.*s, but a provider may have it already",
                                  BYTES_ARGUMENTS(reason)));
    }
    return (struct rpc_outcome){.ending = ending, .reason = reason, .reports = true};
}

void finish_unsent(struct stages *stages, struct work *work, enum rpc_ending ending,
                   struct bytes reason)
{
    bool in_doubt = is_in_doubt(&stages->pending, work->id, work);
    finish_with_outcome(stages, work, finish_own_outcome(stages, in_doubt, ending, reason));
}

void finish_work(struct stages *stages, struct work *work, enum rpc_ending ending,
                 struct bytes reason)
{
    statuses_load(&stages->receipts, (struct message_ids){&work->id, 1});
    in_doubt_load(&stages->pending, (struct message_ids){&work->id, 1});
    finish_unsent(stages, work, ending, reason);
}

void finish_failed_work(struct stages *stages, const struct work *work, struct bytes reason)
{
    struct message_id id = work->id;
    records_load(&stages->routed_work, (struct message_ids){&id, 1});
    struct work *recorded = record_find_work(records_find(&stages->routed_work, id),
                                             work->lane.destination, work->generation);
    if (recorded != NULL)
        finish_work(stages, recorded, RPC_ENDING_FAILED, reason);
}

void finish_loaded_message(struct stages *stages, const struct loaded_message *message,
                           enum rpc_ending ending, struct bytes reason)
{
    struct works works = records_find(&stages->routed_work, message->stored.id)->works;
    if (works.count == 0) {
        struct envelope envelope = loaded_envelope(message);
        struct rpc_outcome outcome = finish_own_outcome(
            stages, is_in_doubt(&stages->pending, envelope.id, NULL), ending, reason);
        finish_hand_off(stages, &envelope, &outcome);
        finish_everywhere(stages, &envelope);
    }
    EACH(work, works) {
        if (work->lane.state != WORK_TERMINAL && !claims_hold_work(&stages->routed_work, work))
            finish_unsent(stages, work, ending, reason);
    }
}

void finish_message(struct stages *stages, const struct loaded_message *message,
                    enum rpc_ending ending, struct bytes reason)
{
    struct message_id id = message->stored.id;
    finish_load(stages, (struct message_ids){&id, 1});
    in_doubt_load(&stages->pending, (struct message_ids){&id, 1});
    finish_loaded_message(stages, message, ending, reason);
}

void finish_orphan(struct stages *stages, struct message_id id)
{
    records_load(&stages->routed_work, (struct message_ids){&id, 1});
    record_remove(&stages->routed_work, records_find(&stages->routed_work, id));
}

struct bytes finish_log_damage(struct stages *stages, struct message_id id)
{
    log_error("message %s is damaged in storage; it is quarantined and marked failed",
              message_id_format(id).text);
    stages->step->counters.quarantined++;
    return BYTES("its stored record is damaged");
}

void finish_damaged_work(struct stages *stages, const struct work *work)
{
    finish_failed_work(stages, work, finish_log_damage(stages, work->id));
}

void finish_hand_off(struct stages *stages, const struct envelope *envelope,
                     const struct rpc_outcome *outcome)
{
    const struct loaded_message *message = pending_find(&stages->pending, envelope->id);
    int64_t expires_at = message != NULL ? message->stored.expires_at
                                         : message_times_of(stages->step, envelope).expires_at;
    handoff_record(&stages->receipts, envelope, expires_at, outcome);
}
