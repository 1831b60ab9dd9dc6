/*
 * The router queue: a bounded batch of selected messages that routers take, most urgent first and
 * then the longest due. Messages that were unroutable before come behind all others, and only a
 * page of them at a time, so that a reload which wakes them holds nobody up.
 */
#pragma once

#include "common/sessions.h"

struct selected {
    struct selection selection;
    bool was_unroutable;
    const struct session *holder; /* the router that has claimed it, if one has */
    struct selected *prev, *next;
    UT_hash_handle hh;
};

/* The lists of unclaimed messages, as routers take them: each priority from the highest, then: */
enum {
    UNCLAIMED_UNROUTABLE = PRIORITY_COUNT,
    UNCLAIMED_COUNT,
};

struct router_queue {
    struct step *step;
    struct selected *by_id;
    struct selected *unclaimed[UNCLAIMED_COUNT];
    size_t claimed;
    size_t were_unroutable;
    size_t room_wanted; /* in routed work, by a message whose destinations did not fit */
};

void router_queue_free(struct router_queue *router_queue);

struct selected *router_queue_find(const struct router_queue *router_queue, struct message_id id);
void router_queue_claim(struct router_queue *router_queue, struct selected *selected,
                        const struct session *holder);
void router_queue_return(struct router_queue *router_queue, struct selected *selected);
void router_queue_return_all(struct router_queue *router_queue, const struct session *holder);

/* Does nothing if the message is not in the queue. */
void router_queue_forget(struct router_queue *router_queue, struct message_id id);

/* Reads the next page of the queue from its backend, and returns the ids. */
struct message_ids router_queue_restore(struct router_queue *router_queue, struct message_id after);

size_t router_queue_room(const struct router_queue *router_queue);
size_t router_queue_room_for_unroutable(const struct router_queue *router_queue);
void router_queue_add(struct router_queue *router_queue, struct selection selection,
                      bool was_unroutable);
