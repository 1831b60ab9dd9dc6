#include "ingress/admission/turns.h"

#include "base/clock.h"
#include "base/collections.h"
#include "ingress/admission/share.h"

enum {
    MESSAGE_WEIGHT = 512, /* what a message costs besides its bytes, here and in the store */
};

static const struct share_bound waiting_bound = {.shared = (size_t)128 << 20,
                                                 .assured = (size_t)1 << 20};

static size_t weight_of(size_t messages, size_t bytes)
{
    return messages * MESSAGE_WEIGHT + bytes;
}

bool turns_have_room(const struct turns *turns, const struct turn_queue *queue)
{
    return share_allows(waiting_bound, queue->weight, turns->weight);
}

void turns_add(struct turns *turns, struct turn_queue *queue, struct ticket *ticket)
{
    if (queue->tickets == NULL)
        DL_APPEND(turns->round, queue);
    DL_APPEND(queue->tickets, ticket);
    size_t weight = weight_of(ticket->submission.count, ticket->bytes);
    queue->weight += weight;
    turns->weight += weight;
    turns->messages += ticket->submission.count;
}

/* To refuse the rest of what has begun would be worse than to be late, so it follows the store. */
static int64_t deadline_of(const struct turns *turns, const struct ticket *ticket)
{
    int64_t arrival = ticket->since / 1000;
    return (ticket->is_sliced ? MAX(arrival, turns->answered_at) : arrival) + TICKET_LIFE;
}

static void hand_out(struct turns *turns, struct turn_queue *queue, struct slice slice,
                     slice_handler *handler, void *context)
{
    size_t weight = weight_of(slice.count, slice.bytes);
    queue->weight -= weight;
    turns->weight -= weight;
    turns->messages -= slice.count;
    handler(context, slice);
    if (ticket_count_left(slice.ticket) == 0) {
        ENSURE(queue->tickets != NULL);
        DL_DELETE(queue->tickets, slice.ticket);
        ticket_free(slice.ticket);
    }
}

/*
 * A login whose ticket is much older or younger than the call's others is passed over, or one
 * login's backlog would cut short another's time. It goes first in the next call.
 */
int64_t turns_take(struct turns *turns, size_t most_messages, slice_handler *handler, void *context)
{
    struct turn_queue *passed_over = NULL;
    int64_t earliest = NEVER, latest = 0;
    size_t messages = 0, bytes = 0;
    while (turns->round != NULL && messages < most_messages && bytes < SLICE_BYTES) {
        struct turn_queue *queue = turns->round;
        DL_DELETE(turns->round, queue);
        int64_t deadline = deadline_of(turns, queue->tickets);
        if (MAX(latest, deadline) - MIN(earliest, deadline) > DEADLINE_SPREAD) {
            DL_APPEND(passed_over, queue);
            continue;
        }
        earliest = MIN(earliest, deadline);
        latest = MAX(latest, deadline);

        struct slice slice = ticket_take_slice(queue->tickets);
        messages += MAX(slice.count, 1); /* a key alone is work too */
        bytes += slice.bytes;
        hand_out(turns, queue, slice, handler, context);
        if (queue->tickets != NULL)
            DL_APPEND(turns->round, queue);
    }
    DL_CONCAT(passed_over, turns->round);
    turns->round = passed_over;
    return earliest;
}

static void expire_in(struct turns *turns, struct turn_queue *queue, int64_t now,
                      slice_handler *handler, void *context)
{
    struct ticket *ticket, *following;
    DL_FOREACH_SAFE(queue->tickets, ticket, following) {
        if (ticket->since / 1000 + TICKET_LIFE > now)
            return;
        if (ticket->taken == 0 || deadline_of(turns, ticket) <= now)
            hand_out(turns, queue, ticket_take_rest(ticket), handler, context);
    }
}

void turns_expire(struct turns *turns, int64_t now, slice_handler *handler, void *context)
{
    struct turn_queue *queue, *following;
    DL_FOREACH_SAFE(turns->round, queue, following) {
        expire_in(turns, queue, now, handler, context);
        if (queue->tickets == NULL) {
            ENSURE(turns->round != NULL);
            DL_DELETE(turns->round, queue);
        }
    }
}

void turns_forget(struct turns *turns, const void *context)
{
    for (const struct turn_queue *queue = turns->round; queue != NULL; queue = queue->next) {
        for (struct ticket *ticket = queue->tickets; ticket != NULL; ticket = ticket->next) {
            if (ticket->submission.context == context) {
                ticket->submission.done = NULL;
                ticket->submission.key_done = NULL;
            }
        }
    }
}
