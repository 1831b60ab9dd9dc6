/*
 * Outbox -> application. What a sender asked to hear was posted with the change of its status.
 * Ingress claims it for SMPP binds, and a dispatcher for webhooks.
 */
#include "receipts/outbox/upkeep.h"
#include "transitions/transitions.h"

void notify_claim(struct stages *stages, struct call *call)
{
    outbox_claim(&stages->receipts, call);
}

bool notify_poll(struct stages *stages, struct call *call)
{
    return outbox_poll_claim(&stages->receipts, call);
}

void notify_settle(struct stages *stages, struct call *call)
{
    outbox_settle(&stages->receipts, call);
}

void notify_replay(struct stages *stages, struct call *call)
{
    outbox_replay(&stages->receipts, call);
}
