/*
 * The Admit calls: when the next one is made, repeated or given up.
 *
 * A call is made up when it leaves, from the tickets whose turn it is, and its messages get their
 * ids then, so that the store sees ids in order. A few calls are out at once, so that one is
 * already waiting whenever the store begins a commit. They are small, because whatever comes next
 * must wait for them. Nobody is refused for the store's silence before the deadline that the store
 * was told.
 */
#pragma once

#include "ingress/admission/metrics.h"
#include "ingress/admission/ticket.h"

struct admit_calls;

/* `idle` is called whenever the last result has been given. */
struct admit_calls *admit_calls_create(struct rpc_client *store, struct admission_metrics *metrics,
                                       void (*idle)(void *context), void *context);

/* Drops what waits, without results. Call it before the store's client and the logins go. */
void admit_calls_destroy(struct admit_calls *calls);

/* False if the ticket's login holds its share of what may wait. */
bool admit_calls_have_room(const struct admit_calls *calls, const struct ticket *ticket);

/* Takes the ticket. No result is given before it returns. */
void admit_calls_add(struct admit_calls *calls, struct ticket *ticket);

/* See admission_forget. */
void admit_calls_forget(struct admit_calls *calls, const void *context);

bool admit_calls_are_idle(const struct admit_calls *calls);

/* The messages that have no result yet. */
size_t admit_calls_count_messages(const struct admit_calls *calls);
