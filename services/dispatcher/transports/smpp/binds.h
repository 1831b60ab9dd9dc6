/*
 * The SMPP binds to one provider: every kind, on every host. Each dials again by itself, with
 * back-off, for as long as binds are wanted. Handlers are called from the loop only.
 */
#pragma once

#include "smpp-socket/connection.h"
#include "smpp-transport/isolation.h"

struct binds;
struct bind;

struct binds_handlers {
    /* A deliver_sm or data_sm. Answer it with binds_respond, now or later. */
    void (*delivery)(void *context, uint64_t connection, const struct smpp_pdu *request);
    /* One of these two ends each bind_submit. */
    void (*answer)(void *context, void *tag, const struct smpp_pdu *response);
    void (*lost)(void *context, void *tag, enum loss loss, uint32_t together);
    /* There may be room to send, or a bind has come or gone. */
    void (*changed)(void *context);
};

/* All arguments outlive the binds. None is wanted at first. */
struct binds *binds_create(uv_loop_t *loop, const char *name,
                           const struct provider_settings *settings,
                           const struct binds_handlers *handlers, void *context);

/* Drops every connection. No handler runs afterwards. */
void binds_free(struct binds *binds);

/* Dials, or awaits what is outstanding and unbinds. */
void binds_want(struct binds *binds, bool wanted);

/* The settings have changed. If that affects the binds, they all unbind before any binds anew. */
void binds_reconfigure(struct binds *binds);

/* Backups add to the window only if no other bind can submit. */
struct capacity binds_capacity(const struct binds *binds);

/*
 * The next bind in turn that has room for a submit_sm, and one that is empty for a suspect, which
 * begins to drain one. If there is none they give NULL, and may bring `again_at` forward.
 */
struct bind *binds_choose(struct binds *binds, int64_t now, int64_t *again_at);
struct bind *binds_choose_for_suspect(struct binds *binds, struct isolation_request request,
                                      int64_t now, int64_t *again_at);

/* No suspect waits, so no bind need drain. */
void binds_end_isolation(struct binds *binds);

/* On a bind that was just chosen. For a suspect, nothing joins it before `alone_until`; else 0. */
void bind_submit(struct bind *bind, const struct smpp_pdu *request, void *tag, int64_t alone_until);

/* Whether no bind that is in use has room. */
bool binds_are_full(const struct binds *binds);

/* The chosen submits take no more room in their windows. Their responses are still honoured. */
void binds_overlook(struct binds *binds, smpp_request_filter *chosen, void *context);

/* Does nothing if that connection has closed. */
void binds_respond(struct binds *binds, uint64_t connection, const struct smpp_pdu *response);
