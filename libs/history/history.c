#include "history/history.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "message/envelope.h"

const char *progress_name(enum rpc_progress progress)
{
    static const char *const names[] = {
        [RPC_PROGRESS_QUEUED] = "queued",       [RPC_PROGRESS_SCHEDULED] = "scheduled",
        [RPC_PROGRESS_SUBMITTED] = "submitted", [RPC_PROGRESS_DELIVERED] = "delivered",
        [RPC_PROGRESS_FAILED] = "failed",       [RPC_PROGRESS_EXPIRED] = "expired",
        [RPC_PROGRESS_CANCELLED] = "cancelled", [RPC_PROGRESS_UNKNOWN] = "unknown",
    };
    return names[(size_t)progress < COUNT_OF(names) ? progress : RPC_PROGRESS_UNKNOWN];
}

static const char *ending_name(enum rpc_ending ending)
{
    static const char *const names[] = {
        [RPC_ENDING_SUBMITTED] = "submitted", [RPC_ENDING_REJECTED] = "rejected",
        [RPC_ENDING_EXPIRED] = "expired",     [RPC_ENDING_FAILED] = "failed",
        [RPC_ENDING_CANCELLED] = "cancelled", [RPC_ENDING_UNANSWERED] = "unknown",
    };
    return (size_t)ending < COUNT_OF(names) ? names[ending] : "unknown";
}

static const struct rpc_handoff *find_reporting(const struct rpc_status *status)
{
    EACH(handoff, status->handoffs) {
        if (handoff->reports && !handoff->unfinished)
            return handoff;
    }
    return NULL;
}

struct rpc_handoff reporting_handoff(const struct rpc_status *status)
{
    const struct rpc_handoff *handoff = find_reporting(status);
    return handoff ? *handoff : (struct rpc_handoff){0};
}

static struct history_event event_of(const char *name, int64_t at)
{
    return (struct history_event){name, at, .provider = "", .reason = "", .error = ""};
}

static int64_t sort_key(const struct history_event *event)
{
    return event->at != 0 ? event->at : NEVER;
}

/* Events of one instant keep the order in which they were added. */
static void add_event(struct history *history, struct history_event event, struct arena *arena)
{
    struct history_event *place = ARRAY_ADD(arena, history->timeline);
    for (; place > history->timeline.items && sort_key(place - 1) > sort_key(&event); place--)
        *place = place[-1];
    *place = event;
}

static void add_destination(struct history *history, const struct rpc_handoff *handoff,
                            struct arena *arena)
{
    struct history_destination *destination = ARRAY_ADD(arena, history->destinations);
    *destination = (struct history_destination){
        .provider = utf8_printable(arena, handoff->destination),
        .pool = "",
        .copy = !handoff->reports,
        .state = ending_name(handoff->ending),
    };
    EACH(part, handoff->parts) {
        if (part->provider_id.size > 0)
            *ARRAY_ADD(arena, destination->provider_ids) = utf8_printable(arena, part->provider_id);
    }
}

/* Another machine's clock stamped `sent_at`, and must not put effects before their causes. */
static int64_t sent_at(const struct rpc_handoff *handoff, const struct rpc_status *status,
                       int64_t accepted_at)
{
    if (handoff->sent_at == 0)
        return handoff->ending == RPC_ENDING_CANCELLED ? status->finished_at : 0;
    int64_t at = MAX(handoff->sent_at, accepted_at);
    return handoff == find_reporting(status) && status->finished_at != 0
               ? MIN(at, status->finished_at)
               : at;
}

static void add_handoffs(struct history *history, const struct rpc_status *status,
                         int64_t accepted_at, struct arena *arena)
{
    const struct rpc_handoff *reporting = find_reporting(status);
    bool end_told = status->finished_at == 0 || status->progress == RPC_PROGRESS_SUBMITTED;
    EACH(handoff, status->handoffs) {
        if (handoff->unfinished)
            continue;
        struct history_event event =
            event_of(ending_name(handoff->ending), sent_at(handoff, status, accepted_at));
        event.provider = utf8_printable(arena, handoff->destination);
        event.copy = !handoff->reports;
        event.reason = utf8_printable(arena, handoff->reason);
        if (handoff == reporting && handoff->ending != RPC_ENDING_SUBMITTED) {
            event.at = status->finished_at;
            event.error = utf8_printable(arena, status->error);
            end_told = true;
        }
        add_event(history, event, arena);
        if (handoff->destination.size > 0)
            add_destination(history, handoff, arena);
    }
    if (end_told)
        return;

    struct history_event end = event_of(history->status, status->finished_at);
    end.provider = reporting ? utf8_printable(arena, reporting->destination) : "";
    if (status->progress == RPC_PROGRESS_UNKNOWN)
        end.reason = "no receipt told its fate";
    if (status->progress != RPC_PROGRESS_DELIVERED)
        end.error = utf8_printable(arena, status->error);
    add_event(history, end, arena);
}

static const char *stage_of(const struct rpc_whereabouts *found, struct arena *arena)
{
    if (found->stage.size > 0)
        return utf8_printable(arena, found->stage);
    return found->status.finished_at != 0 ? "finished" : "awaiting-receipt";
}

struct history history_of(struct message_id id, const struct rpc_whereabouts *found,
                          struct arena *arena)
{
    const struct rpc_status *status = &found->status;
    struct envelope envelope;
    struct error error;
    if (!envelope_decode(status->envelope, &envelope, &error))
        envelope = (struct envelope){.id = id, .accepted_at = message_id_time(id)};

    struct history history = {
        .id = id,
        .joined = envelope.id,
        .status = progress_name(status->progress),
        .finished = status->finished_at != 0,
        .stage = stage_of(found, arena),
        .unroutable = found->unroutable,
        .login = utf8_printable(arena, envelope.login),
        .from = utf8_printable(arena, envelope.from.text),
        .to = utf8_printable(arena, envelope.to.text),
        .not_before = envelope.not_before,
        .expires_at = envelope.expires_at,
    };
    add_event(&history, event_of("accepted", envelope.accepted_at), arena);
    add_handoffs(&history, status, envelope.accepted_at, arena);
    EACH(waiting, found->waiting) {
        *ARRAY_ADD(arena, history.destinations) = (struct history_destination){
            .provider = utf8_printable(arena, waiting->name),
            .pool = utf8_printable(arena, waiting->pool),
            .copy = !waiting->reports,
            .state = waiting->claimed     ? "sending"
                     : waiting->rerouting ? "rerouting"
                                          : "waiting",
            .attempts = waiting->attempts,
            .retry_at = waiting->due_at,
        };
    }
    return history;
}
