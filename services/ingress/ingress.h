/*
 * The ingress: speaks HTTP and SMPP to clients and admits their messages to the stage-store. It
 * keeps nothing that a restart could lose. This is the state that its parts share, and its life.
 */
#pragma once

#include "ingress/admission.h"
#include "ingress/authenticator.h"
#include "ingress/sender.h"
#include "service/service.h"

struct ingress {
    struct service *service;  /* the loop, the configuration in force, and the holder's name */
    struct rpc_client *store; /* any number of calls may be out at once */
    struct credentials *credentials;
    struct senders senders;
    struct authenticator *authenticator;
    struct callback_guard *callbacks;
    struct admission *admission;
    struct store_watch *watch;
    struct http_server *http;
    struct smpp_server *smpp;
    uint64_t http_denied;
    unsigned stopping_parts; /* that have yet to finish */
};

extern const struct service_definition ingress_service;
