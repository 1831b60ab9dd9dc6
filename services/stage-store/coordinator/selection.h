/*
 * Selection, and the router queue that it fills: a bounded batch of the eligible messages, most
 * urgent first and then the longest due. Messages that were unroutable before come behind all
 * others, and only a page of them at a time, so that a reload which wakes them holds nobody up.
 *
 * A message leaves pending's schedule only when a later stage that survives as long as pending has
 * it for good. Until then it stays in the schedule behind the cursor, where a restart finds it.
 */
#pragma once

#include "base/collections.h"
#include "coordinator/lane.h"
#include "coordinator/sources.h"

struct session;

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
    struct selected *by_id;
    struct selected *unclaimed[UNCLAIMED_COUNT];
    size_t claimed;
    size_t were_unroutable;
    size_t room_wanted; /* in routed work, by a message whose destinations did not fit */

    struct lane schedule[PRIORITY_COUNT];
    struct lane unroutable[PRIORITY_COUNT];
    int64_t last_unroutable; /* no unroutable message is due later */
    int64_t woken_until;     /* those due up to here are due now */
};

/* Admits a message that is due at `not_before`; straight into the router queue if it is next. */
void selection_admit(struct coordinator *coordinator, struct pending_message *message,
                     const struct envelope *envelope, int64_t not_before);

/* Makes a message that waits in the schedule due at `not_before`, or now. */
void selection_reschedule(struct coordinator *coordinator, const struct source *source,
                          int64_t not_before);

/* Tops the router queue up from the schedule. */
void selection_refill(struct coordinator *coordinator);

/* When the schedule next has something for the router queue, in turns. */
int64_t selection_next_due(const struct coordinator *coordinator);

/* Takes a selected message back into pending, to be selected again after a back-off. */
void selection_defer_unroutable(struct coordinator *coordinator, const struct source *source);
void selection_wake_unroutable(struct coordinator *coordinator);

/* The destinations of a selected message were recorded. */
void selection_hand_over(struct coordinator *coordinator, const struct source *source);

/* Reads the router queue from its backend. */
void selection_restore(struct coordinator *coordinator);
void selection_free(struct router_queue *queue);

struct selected *router_queue_find(const struct router_queue *queue, struct message_id id);
void router_queue_claim(struct router_queue *queue, struct selected *selected,
                        const struct session *holder);
void router_queue_return(struct router_queue *queue, struct selected *selected);
void router_queue_return_all(struct router_queue *queue, const struct session *holder);

/* Does nothing if the message is not in the queue. */
void router_queue_forget(struct coordinator *coordinator, struct message_id id);
