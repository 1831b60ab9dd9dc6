/* What the two halves of binds.h share: binds.c keeps the connections, and submits.c uses them. */
#pragma once

#include "base/arena.h"
#include "base/random.h"
#include "smpp-transport/binds.h"

struct bind {
    struct binds *binds;
    const char *host;
    uint16_t port;
    uint32_t command;
    bool backup;

    struct smpp_connection *connection; /* NULL between tries */
    uint64_t serial;                    /* of the connection */
    bool bound;
    bool leaving; /* we are closing it */
    int64_t bound_at;
    uint32_t refusal; /* the status with which this try's bind was refused */
    uint32_t failures;
    int64_t dial_at;
    int64_t redial_wait; /* the last */

    /* These are of the present connection. */
    bool has_accepted;
    int64_t renew_at; /* 0 unless the provider has said that it does not know this session */
    uint32_t in_flight;
    uint32_t lost_together; /* when it closed */
    struct isolation isolation;

    uint32_t renewals; /* since a submit was last accepted */
};

struct binds {
    uv_timer_t timer;
    const char *name;
    const struct provider_settings *settings;
    const struct binds_handlers *handlers; /* NULL once freed */
    void *context;
    bool wanted;
    bool timer_closed;

    struct arena arena;
    ARRAY(struct bind) list;
    uint64_t signature; /* of the settings from which the list was made */
    bool outdated;      /* the list is made again once all of it has closed */
    struct smpp_tls *tls;

    uint32_t open;
    uint64_t last_serial;
    size_t turn;
    struct random random;
};

static inline bool bind_can_submit(const struct bind *bind)
{
    return bind->bound && !bind->leaving && bind->command != SMPP_BIND_RECEIVER;
}
