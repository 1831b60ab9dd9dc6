/* The simulated SMSC: it takes binds and messages, and answers as its options say. */
#pragma once

#include "base/random.h"
#include "simulator/options.h"
#include "smpp-socket/listener.h"

struct smsc {
    uv_loop_t *loop;
    const struct simulator_options *options;
    struct smpp_tls *tls;
    struct smpp_listener *listener; /* NULL once stopping */
    struct session *sessions;
    struct mailbox *mailboxes; /* by system_id */
    struct random random;
    size_t held; /* submissions whose response or receipt is outstanding */
    uint64_t last_id;
    uint64_t accepted, refused, receipts;
};

/* `options` must outlive it. On failure there is nothing to stop. */
MUST_CHECK bool smsc_start(struct smsc *smsc, uv_loop_t *loop,
                           const struct simulator_options *options, struct error *error);

/* Unbinds every client, after which it leaves nothing on the loop. */
void smsc_stop(struct smsc *smsc);
