/* The HTTP API's port: the dialects, /openapi.json and the health checks. */
#pragma once

#include "ingress/http/dialect/dialect.h"

/* Listens where sendium.http says. NULL if it cannot. The context must outlive the server. */
MUST_CHECK struct http_server *http_port_open(struct dialect_context *context, struct error *error);
