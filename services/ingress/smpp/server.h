/*
 * The ingress's SMPP side: the ports of each smppserver instance, the binds of our clients, their
 * submissions, and their receipts.
 */
#pragma once

#include "accounts/credentials.h"
#include "config/config.h"
#include "ingress/admission/admission.h"
#include "ingress/admission/authenticator.h"

struct smpp_server;

/* All of these outlive the server. */
struct smpp_server_options {
    uv_loop_t *loop;
    struct rpc_client *store;
    struct admission *admission;
    struct login_states *logins;
    struct authenticator *authenticator;
    const char *holder;
};

/* Nothing listens until smpp_server_configure. */
struct smpp_server *smpp_server_create(const struct smpp_server_options *options);

/* Drops every connection. Call it before the admission and the store's client go. Takes NULL. */
void smpp_server_destroy(struct smpp_server *server);

/*
 * At the start and for each reload, all or nothing. A bind stays only if it would be accepted now,
 * on a port that stays. `config` is copied; `credentials` must live until the next success.
 */
MUST_CHECK bool smpp_server_configure(struct smpp_server *server, const struct config *config,
                                      const struct credentials *credentials, struct error *error);

/*
 * Stops listening, answers what was submitted, unbinds, and settles the receipts that were out.
 * Then it calls `stopped`, from the loop.
 */
void smpp_server_stop(struct smpp_server *server, void (*stopped)(void *context), void *context);

void smpp_server_write_metrics(const struct smpp_server *server, struct buffer *out);
