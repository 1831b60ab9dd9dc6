/*
 * The tickets of one size class that wait for the store. Each login has a queue, oldest first, and
 * the queues take turns, a slice each. It does no I/O. Instants are on the monotonic clock.
 */
#pragma once

#include "ingress/admission/ticket.h"

enum {
    /* A call has one deadline, so it takes only tickets whose own are this close together. */
    DEADLINE_SPREAD = 250,
    /* From a ticket's arrival to its deadline. */
    TICKET_LIFE = DEADLINE_SPREAD + 4000,
};

/* One login's. A zeroed one is empty. */
struct turn_queue {
    struct turn_queue *prev, *next; /* in the round, while it has tickets */
    struct ticket *tickets;
    size_t weight;
};

/* A zeroed struct is ready for use. */
struct turns {
    struct turn_queue *round; /* whose turn is next comes first */
    size_t messages;
    size_t weight;
    int64_t answered_at; /* the owner's to set: when the store last answered a call */
};

/* The slice's ticket lives until the handler returns, which must not add to the turns. */
typedef void slice_handler(void *context, struct slice slice);

/* Whether the login may add a ticket: it holds less than its share of what may wait. */
bool turns_have_room(const struct turns *turns, const struct turn_queue *queue);

/* Takes the ticket. */
void turns_add(struct turns *turns, struct turn_queue *queue, struct ticket *ticket);

/*
 * Hands out the slices for one call, until they come to `most_messages` or to SLICE_BYTES, and
 * returns the earliest of their deadlines. Something must be waiting.
 */
int64_t turns_take(struct turns *turns, size_t most_messages, slice_handler *handler,
                   void *context);

/* Hands out all that is left of each ticket whose time has run out. With NEVER, that is all. */
void turns_expire(struct turns *turns, int64_t now, slice_handler *handler, void *context);

/* See admission_forget. */
void turns_forget(struct turns *turns, const void *context);
