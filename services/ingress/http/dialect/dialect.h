/*
 * An HTTP dialect is one way for a client to send messages. It is a folder beside this one, a row
 * in the table of http/port.c and a layer in CMakeLists.txt. It calls down into admission/.
 */
#pragma once

#include "http/route.h"
#include "ingress/admission/admission.h"
#include "ingress/admission/authenticator.h"
#include "ingress/admission/login_state.h"
#include "ingress/admission/store_watch.h"
#include "service/service.h"

/* The context of every dialect's handlers. All that it points to outlives the port. */
struct dialect_context {
    struct service *service; /* for the configuration in force */
    struct rpc_client *store;
    struct store_watch *watch;
    struct authenticator *authenticator;
    struct admission *admission;
    struct login_states *logins;
    uint64_t denied; /* requests that failed authentication, counted by the dialects */
};

struct dialect {
    const struct http_route *routes;
    http_responder *refuse; /* gives the server's own refusals on those routes */
};
