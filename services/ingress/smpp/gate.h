/*
 * Which connections a port lets in. Those that have yet to bind are bounded, and at the bound an
 * old one makes room: refusing the newcomer would let anyone lock every client out.
 */
#pragma once

#include "ingress/smpp/state.h"

/* Whether a socket from that address may use the port, which for a proxy's not every one may. */
bool smpp_gate_trusts(const struct smpp_port *port, struct ip_address peer);

/* An smpp_offer_handler, whose context is the struct smpp_port. */
void smpp_gate_offer(void *context, struct smpp_connection *connection);
