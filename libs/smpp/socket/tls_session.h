/* One connection's TLS, without I/O: records on one side, plain bytes on the other. Internal. */
#pragma once

#include "base/buffer.h"
#include "smpp-socket/tls.h"

struct tls_session;

/* A client names the host that it expects; a server passes NULL. */
struct tls_session *tls_session_new(struct smpp_tls *tls, const char *host);
void tls_session_free(struct tls_session *session);

bool tls_session_is_established(const struct tls_session *session);

/* Advances the handshake, which a client starts with no records, and appends what they hold. */
MUST_CHECK bool tls_session_receive(struct tls_session *session, struct bytes records,
                                    struct buffer *plain, struct error *error);

/* Empties `plain` and appends every record that is due, with a close_notify if these are last. */
void tls_session_send(struct tls_session *session, struct buffer *plain, bool last,
                      struct buffer *records);
