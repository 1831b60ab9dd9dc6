/* One client's connection: who it is, and what it may do. It frees itself when it has closed. */
#pragma once

#include "ingress/smpp/state.h"

/* Takes a connection that the port offers. */
void smpp_bind_accept(struct smpp_port *port, struct smpp_connection *connection,
                      struct ip_address socket_peer);

/* Follows a change of the instance's policy or of the credentials, which may revoke it. */
void smpp_bind_refresh(struct smpp_bind *bind);

/* Whether it is bound, and counts against the limits on binds. */
bool smpp_bind_is_active(const struct smpp_bind *bind);

/* smpp_bind_end, but whatever it asks from now on is refused. `reason` is for the log. */
void smpp_bind_revoke(struct smpp_bind *bind, const char *reason);

/* Answers what it was sent, awaits the answers to its receipts, and unbinds. */
void smpp_bind_end(struct smpp_bind *bind);

/* Closes it, and takes it out of its instance and its outbox now. */
void smpp_bind_drop(struct smpp_bind *bind);
