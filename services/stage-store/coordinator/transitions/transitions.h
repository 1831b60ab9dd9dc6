/*
 * The transitions: the only code that changes two stages. Each file is one arrow of the state
 * diagram in docs/architecture.md, and the numbered ones are the path of a message that goes well.
 *
 * A function that takes a call is that method's handler. A poll returns true once its call is
 * answered. A sweep does a page at most, and returns whether it has more to do.
 */
#pragma once

#include "pending/messages.h"
#include "transitions/support/take_work.h"

/* 1_admit.c */
void admit_messages(struct stages *stages, struct call *call);

/* 2_select.c */

/*
 * Puts a message into pending, due at its own not-before time or at `held_until` if that is later.
 * If it is next, it goes into the router queue as well.
 */
void select_on_arrival(struct stages *stages, const struct envelope *envelope, struct bytes encoded,
                       int64_t held_until);

/* Tops the router queue up from the schedule. */
void select_refill(struct stages *stages);

/* When the schedule next has something for the router queue, in microseconds. */
int64_t select_next_due(const struct stages *stages);

/* The destinations of a selected message were recorded. */
void select_hand_over(struct stages *stages, const struct loaded_message *message);

/* Reads the router queue from its backend. */
void select_recover(struct stages *stages);

/* 3_route.c */
bool route_poll(struct stages *stages, struct call *call);

void route_record(struct stages *stages, struct call *call);

/* 4_dispatch.c */
void dispatch_claim(struct stages *stages, struct call *call);
bool dispatch_poll(struct stages *stages, struct call *call);

/* 5_complete.c */

/* The Complete call. */
void complete_work(struct stages *stages, struct call *call);

/* 6_match_receipt.c */

/* Applies or holds each receipt, and returns a result for each in `arena`. */
struct rpc_receipt_result *match_receipts(struct stages *stages, const struct rpc_receipt *given,
                                          size_t count, struct arena *arena);

/* Applies the held receipts of the parts that this step has correlated. */
void match_early_receipts(struct stages *stages);

/* 7_notify_sender.c */
void notify_claim(struct stages *stages, struct call *call);
bool notify_poll(struct stages *stages, struct call *call);
void notify_settle(struct stages *stages, struct call *call);
void notify_replay(struct stages *stages, struct call *call);

/* join_parts.c */

/* The key of the note of the part's group, in the step's arena. */
struct bytes join_parts_group_key(struct stages *stages, const struct envelope *part);

/* Admits a new part, whose group's note is loaded. Returns the id to acknowledge it with. */
struct message_id join_parts_admit(struct stages *stages, const struct envelope *part,
                                   const struct rpc_admission *admission);

/* defer_unroutable.c */
void defer_unroutable(struct stages *stages, const struct loaded_message *message);

/* release.c */
void release_work(struct stages *stages, struct call *call);

/* reroute.c */

/* Claims for a router the work that needs another provider, and adds it to the response. */
void reroute_take(struct stages *stages, struct call *call,
                  const struct rpc_select_request *request, struct taking *taking,
                  struct rpc_select_response *response);
bool route_is_valid(const struct rpc_route *route);

/* Applies a router's decision on such work, whose record is loaded. */
enum rpc_result reroute_record(struct stages *stages, const struct rpc_route *route);

/* The RerouteQueue call. */
void reroute_queue(struct stages *stages, struct call *call);

/* expire.c */

/* Ends these messages as expired, but for the destinations that are claimed. */
void expire_messages(struct stages *stages, struct message_ids ids);
bool expire_sweep(struct stages *stages);

/* cancel.c */
void cancel_messages(struct stages *stages, struct call *call);
void purge_queue(struct stages *stages, struct call *call);

/* quarantine.c */

/* Fails and sets aside the pending messages that this step found damaged. */
void quarantine_damaged(struct stages *stages);

/* give_up.c */
bool give_up_sweep(struct stages *stages);

/* forget.c */
bool forget_sweep(struct stages *stages);

/* Evicts finished statuses while the receipt store is over its capacity. Follows statuses_write. */
void forget_excess(struct stages *stages);

/* Evicts finished statuses from a disk until `wanted` bytes are left, as far as one step may. */
void forget_for_room(struct stages *stages, int64_t wanted);

/*
 * How many promised bytes a sweep may write in one step, as the log must hold them too. It is 0 if
 * another program has all but filled the disk, since a store whose commits fail cannot even drain.
 */
int64_t room_for_a_sweep(struct stages *stages);

/*
 * Whether no more work may be handed out: the disk is all but full, and callbacks are piling up on
 * it. Otherwise the backlog drains whatever the room, as that frees some.
 */
bool room_holds_back_work(struct stages *stages);

/* reconcile.c */

/* Completes whatever of these messages has a committed handoff, and says how many that was. */
size_t reconcile_handoffs(struct stages *stages, struct message_ids ids);

/* receive_inbound.c */

/* The ReportDeliveries call. */
void receive_deliveries(struct stages *stages, struct call *call);

/* attach.c */
void attach_session(struct stages *stages, struct call *call);
void attach_renew(struct stages *stages, struct call *call);
bool attach_poll_renewal(struct stages *stages, struct call *call);

/* detach.c */

/* Ends the session, and frees it. */
void detach(struct stages *stages, struct session *session);
void detach_session(struct stages *stages, struct call *call);

void detach_peer(struct stages *stages, uint32_t peer);
void detach_lapsed_sessions(struct stages *stages);

/* Ends the leases of an earlier epoch that nobody came back for. */
void detach_lapsed_leases(struct stages *stages);

/* pause.c */
void pause_admission(struct stages *stages, struct call *call);
void pause_providers(struct stages *stages, struct call *call);
