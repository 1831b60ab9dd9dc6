/*
 * The worker, which runs the coordinator's steps.
 *
 * The loop gathers calls while a step runs, and hands them all to the next: that is the group
 * commit. A step that may block runs on a worker thread, which has the coordinator to itself
 * meanwhile, so health and metrics answer from the last step's report even while storage hangs.
 */
#pragma once

#include "server/store.h"

/* A call for the coordinator, from another service or from this one. */
struct store_call {
    struct call call;
    void (*on_answer)(struct store_call *); /* on the loop; the store is then done with the call */
};

/* Puts the call into the next step. During an outage it fails before this returns. */
void worker_submit(struct store *store, struct store_call *submitted);

/* Tells the next step that this peer has disconnected. */
void worker_note_departure(struct store *store, uint32_t peer);

void worker_init(struct store *store);

/* Takes a step on the calling thread, before the loop runs. */
void worker_step_now(struct store *store);

/* Sets when the next step begins. No step may be running. */
void worker_plan(struct store *store);

/* Fails every call that is left, and destroys the coordinator. No step may be running. */
void worker_stop(struct store *store);

/* Once no call or departure can arrive any more. */
void worker_close(struct store *store);
