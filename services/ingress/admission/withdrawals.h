/*
 * Cancels messages that were refused although the store may have committed them, as it does when it
 * stalls or dies in the middle of a commit. Their clients will send them again.
 *
 * It asks until the store answers, one small call at a time. Nearly every answer is that there is
 * no such message. What is past its bound, or still waits when the ingress ends, is left alone.
 */
#pragma once

#include "message/id.h"
#include "rpc/client.h"

struct withdrawals;

struct withdrawals *withdrawals_create(struct rpc_client *store);

/* Call it before the store's client goes. */
void withdrawals_destroy(struct withdrawals *withdrawals);

/* Only once no call can admit them any more. */
void withdrawals_add(struct withdrawals *withdrawals, const struct message_id *ids, size_t count);
