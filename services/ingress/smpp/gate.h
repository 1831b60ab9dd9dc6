/*
 * Which connections a port lets in. Those that have yet to bind are bounded, and at the bound an
 * old one makes room: refusing the newcomer would let anyone lock every client out.
 */
#pragma once

#include "ingress/smpp/client.h"

/* An smpp_offer_handler, whose context is the struct smpp_port. */
void smpp_gate_offer(void *context, struct smpp_connection *connection);

/* Revokes the binds that are over a limit which a reload has lowered. The oldest stay. */
void smpp_gate_revoke_excess(struct smpp_instance *instance);
