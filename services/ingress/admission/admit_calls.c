#include "ingress/admission/admit_calls.h"

#include "base/clock.h"
#include "base/log.h"
#include "ingress/admission/batch.h"
#include "ingress/admission/login_state.h"
#include "ingress/admission/withdrawals.h"

/* The limits are those of each size class. */
enum {
    /*
     * Commits that admit more than they send on build a backlog, where a message costs the store
     * twice as much. So few are out at once, unless so many wait that their time could run out.
     */
    USUAL_MESSAGES_OUT = 512,
    CROWD = 4096,
    BATCH_USUAL_MESSAGES = 256,
    BATCH_MOST_MESSAGES = 2048,
    MOST_CALLS_OUT = 4,
    MOST_BYTES_OUT = 2 * SLICE_BYTES,
    /* This many leave before the loop iteration ends, so that the store works meanwhile. */
    BATCH_ENOUGH_MESSAGES = 48,

    COMMIT_GRACE = 250, /* for the answer to a commit that began just before the deadline */
    TICK = 50,
};

struct admit_call {
    struct admit_call *prev, *next;
    struct admit_calls *all;
    struct track *track;
    struct batch batch;
    int64_t deadline;
    struct rpc_pending *pending; /* NULL between attempts */
    unsigned attempts;
};

/* What waits and what is out, of one size class. */
struct track {
    struct turns turns;
    struct admit_call *out;
    size_t calls_out;
    size_t messages_out;
    size_t bytes_out;
    size_t calls_to_repeat;
};

struct admit_calls {
    struct rpc_client *store;
    struct admission_metrics *metrics;
    void (*idle)(void *context);
    void *context;
    uv_idle_t flush; /* sends what one loop iteration has gathered */
    uv_timer_t tick; /* for repeats and deadlines, while anything waits */

    struct track tracks[SIZE_CLASS_COUNT];
    struct batch *answering; /* while its results are given */
    struct withdrawals *withdrawals;
    struct message_id_generator ids;
    struct buffer encoded;
    bool store_silent; /* logged once for each outage */
};

static void on_reply(void *context, const struct rpc_reply *reply);

static void attempt(struct admit_call *call)
{
    call->attempts++;
    call->all->metrics->calls++;
    call->pending = rpc_client_call_until(call->all->store, RPC_METHOD_ADMIT, &call->batch.request,
                                          call->deadline, COMMIT_GRACE, on_reply, call);
}

static bool is_crowded(const struct track *track)
{
    return track->turns.messages + track->messages_out > CROWD;
}

/* No call overtakes one that is to be repeated, so a login's messages keep their order. */
static bool may_send(const struct track *track)
{
    return track->turns.round != NULL && track->calls_to_repeat == 0 &&
           track->calls_out < MOST_CALLS_OUT && track->bytes_out < MOST_BYTES_OUT &&
           (track->messages_out < USUAL_MESSAGES_OUT || is_crowded(track));
}

static void add_to_call(void *context, struct slice slice)
{
    struct admit_call *call = context;
    batch_add(&call->batch, slice, &call->all->ids, &call->all->encoded);
}

static void send_next(struct admit_calls *calls, struct track *track)
{
    while (may_send(track)) {
        struct admit_call *call = NEW(struct admit_call);
        call->all = calls;
        call->track = track;
        size_t most = is_crowded(track) ? BATCH_MOST_MESSAGES : BATCH_USUAL_MESSAGES;
        call->deadline = turns_take(&track->turns, most, add_to_call, call);
        DL_APPEND(track->out, call);
        track->calls_out++;
        track->messages_out += call->batch.waiters.count;
        track->bytes_out += call->batch.bytes;
        attempt(call);
    }
}

static void on_flush(uv_idle_t *flush)
{
    struct admit_calls *calls = flush->data;
    uv_idle_stop(flush);
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        send_next(calls, &calls->tracks[i]);
}

static void take_off(struct admit_call *call)
{
    struct track *track = call->track;
    DL_DELETE(track->out, call);
    track->calls_out--;
    track->messages_out -= call->batch.waiters.count;
    track->bytes_out -= call->batch.bytes;
}

/* Gives the batch its results and frees it: `response`, or without one `refusal` for all. */
static void conclude(struct admit_calls *calls, struct batch *batch,
                     const struct rpc_admit_response *response, struct refusal *refusal)
{
    calls->answering = batch;
    if (response != NULL)
        batch_answer(batch, response, calls->metrics);
    else
        batch_refuse(batch, refusal, calls->metrics);
    calls->answering = NULL;
    batch_free(batch);
    if (admit_calls_are_idle(calls))
        calls->idle(calls->context);
}

static void add_waiters(void *batch, struct slice slice)
{
    batch_add_waiters(batch, slice);
}

/* Refuses the tickets whose time ran out before their turn came. The store never saw them. */
static void expire(struct admit_calls *calls, struct track *track, int64_t now)
{
    struct batch expired = {0};
    turns_expire(&track->turns, now, add_waiters, &expired);
    if (expired.waiters.count + expired.key_waiters.count == 0)
        return;
    struct refusal refusal;
    refusal_set(&refusal, REFUSAL_UNAVAILABLE, "The message store is %s",
                track->turns.answered_at > now - SECOND ? "too busy" : "unavailable");
    conclude(calls, &expired, NULL, &refusal);
}

/* `error` is the last attempt's, or NULL if its answer made no sense. */
static void give_up(struct admit_call *call, const struct error *error)
{
    struct admit_calls *calls = call->all;
    if (!calls->store_silent)
        log_warning("refusing messages: %s",
                    error ? error->text : "the stage-store's answer is incomplete");
    calls->store_silent = true;
    take_off(call);

    bool full = error != NULL && error->kind == ERROR_CAPACITY;
    struct refusal refusal;
    refusal_set(&refusal, full ? REFUSAL_FULL : REFUSAL_UNAVAILABLE, "The message store is %s",
                full ? "full" : "unavailable");
    conclude(calls, &call->batch, NULL, &refusal);
    free(call);
}

static void on_reply(void *context, const struct rpc_reply *reply)
{
    struct admit_call *call = context;
    struct admit_calls *calls = call->all;
    struct track *track = call->track;
    int64_t now = clock_monotonic();
    call->pending = NULL;
    if (batch_is_answered_by(&call->batch, reply->response)) {
        calls->store_silent = false;
        track->turns.answered_at = now;
        expire(calls, track, now);
        take_off(call);
        send_next(calls, track); /* first, so that the store works while we answer */
        conclude(calls, &call->batch, reply->response, NULL);
        free(call);
        return;
    }

    /* After silence the batch may be stored, so a refusal by a recovering store is not the end. */
    bool uncertain = reply->epoch == 0 || call->attempts > 1;
    if (uncertain && now < call->deadline) {
        track->calls_to_repeat++;
        return;
    }
    if (uncertain)
        withdrawals_add(calls->withdrawals, call->batch.withdrawable.items,
                        call->batch.withdrawable.count);
    expire(calls, track, now);
    give_up(call, reply->error);
    send_next(calls, track);
}

/* One whose deadline has passed is sent too: the store drops it, and its reply ends the call. */
static void repeat_calls(struct admit_calls *calls, struct track *track)
{
    for (struct admit_call *call = track->out; call != NULL; call = call->next) {
        if (call->pending == NULL) {
            calls->metrics->retries++;
            attempt(call);
        }
    }
    track->calls_to_repeat = 0;
}

static void on_tick(uv_timer_t *tick)
{
    struct admit_calls *calls = tick->data;
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        repeat_calls(calls, &calls->tracks[i]);
        expire(calls, &calls->tracks[i], clock_monotonic());
        send_next(calls, &calls->tracks[i]);
    }
    if (admit_calls_are_idle(calls))
        uv_timer_stop(tick);
}

bool admit_calls_have_room(const struct admit_calls *calls, const struct ticket *ticket)
{
    enum size_class size = ticket_size_class(ticket);
    return turns_have_room(&calls->tracks[size].turns, &ticket->login->queues[size]);
}

void admit_calls_add(struct admit_calls *calls, struct ticket *ticket)
{
    enum size_class size = ticket_size_class(ticket);
    struct track *track = &calls->tracks[size];
    turns_add(&track->turns, &ticket->login->queues[size], ticket);
    if (!uv_is_active((uv_handle_t *)&calls->tick))
        uv_timer_start(&calls->tick, on_tick, TICK, TICK);
    if (track->turns.messages >= BATCH_ENOUGH_MESSAGES)
        send_next(calls, track);
    else if (may_send(track))
        uv_idle_start(&calls->flush, on_flush);
}

void admit_calls_forget(struct admit_calls *calls, const void *context)
{
    if (calls->answering != NULL)
        batch_forget(calls->answering, context);
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        turns_forget(&calls->tracks[i].turns, context);
        for (struct admit_call *call = calls->tracks[i].out; call != NULL; call = call->next)
            batch_forget(&call->batch, context);
    }
}

bool admit_calls_are_idle(const struct admit_calls *calls)
{
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        if (calls->tracks[i].turns.round != NULL || calls->tracks[i].out != NULL)
            return false;
    }
    return calls->answering == NULL;
}

size_t admit_calls_count_messages(const struct admit_calls *calls)
{
    size_t count = 0;
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        count += calls->tracks[i].turns.messages + calls->tracks[i].messages_out;
    return count;
}

struct admit_calls *admit_calls_create(struct rpc_client *store, struct admission_metrics *metrics,
                                       void (*idle)(void *context), void *context)
{
    struct admit_calls *calls = NEW(struct admit_calls);
    calls->store = store;
    calls->metrics = metrics;
    calls->idle = idle;
    calls->context = context;
    calls->withdrawals = withdrawals_create(store);
    uv_idle_init(rpc_client_loop(store), &calls->flush);
    uv_timer_init(rpc_client_loop(store), &calls->tick);
    calls->flush.data = calls->tick.data = calls;
    return calls;
}

static void on_tick_closed(uv_handle_t *tick)
{
    free(tick->data);
}

static void on_flush_closed(uv_handle_t *flush)
{
    struct admit_calls *calls = flush->data;
    uv_close((uv_handle_t *)&calls->tick, on_tick_closed);
}

static void drop_slice(void *context, struct slice slice)
{
    (void)context, (void)slice;
}

void admit_calls_destroy(struct admit_calls *calls)
{
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        turns_expire(&calls->tracks[i].turns, NEVER, drop_slice, NULL);
        struct admit_call *call, *following;
        DL_FOREACH_SAFE(calls->tracks[i].out, call, following) {
            rpc_client_cancel(call->pending);
            batch_free(&call->batch);
            free(call);
        }
    }
    withdrawals_destroy(calls->withdrawals);
    buffer_free(&calls->encoded);
    uv_timer_stop(&calls->tick);
    uv_close((uv_handle_t *)&calls->flush, on_flush_closed);
}
