/*
 * TLS 1.2 or later for SMPP connections. Connections keep what they need of it alive. A file that
 * cannot be used is ERROR_INVALID, or ERROR_UNAVAILABLE if there was no descriptor to read it with.
 */
#pragma once

#include "base/error.h"

struct smpp_tls;

/* Both files are PEM; the certificate's may hold a chain. NULL on failure. */
MUST_CHECK struct smpp_tls *smpp_tls_server(const char *certificate_path, const char *key_path,
                                            struct error *error);

/*
 * With `verify`, the server's certificate must name the host and lead to an authority in the PEM
 * file, or to one of the system's if the path is NULL. NULL on failure.
 */
MUST_CHECK struct smpp_tls *smpp_tls_client(bool verify, const char *authorities_path,
                                            struct error *error);

void smpp_tls_free(struct smpp_tls *tls);
