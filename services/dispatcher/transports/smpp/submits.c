#include "smpp-transport/bind.h"

static bool needs_backup(const struct binds *binds)
{
    EACH(bind, binds->list)
        if (!bind->backup && bind_can_submit(bind))
            return false;
    return true;
}

struct capacity binds_capacity(const struct binds *binds)
{
    struct capacity capacity = {.open = binds->open};
    bool backup = needs_backup(binds);
    EACH(bind, binds->list) {
        capacity.up += bind->bound;
        capacity.submitting += bind_can_submit(bind);
        if (bind_can_submit(bind) && bind->backup == backup)
            capacity.window += binds->settings->window;
    }
    return capacity;
}

/* A bind whose session is in question is used only if all are. */
static bool has_sound_bind(const struct binds *binds, bool backup)
{
    EACH(bind, binds->list)
        if (bind->backup == backup && bind_can_submit(bind) && bind->renew_at == 0)
            return true;
    return false;
}

static bool is_in_use(const struct bind *bind, bool backup)
{
    return bind_can_submit(bind) && bind->backup == backup &&
           (bind->renew_at == 0 || !has_sound_bind(bind->binds, backup));
}

struct bind *binds_choose(struct binds *binds, int64_t now, int64_t *again_at)
{
    bool backup = needs_backup(binds);
    for (size_t i = 1; i <= binds->list.count; i++) {
        size_t index = (binds->turn + i) % binds->list.count;
        struct bind *bind = &binds->list.items[index];
        if (!is_in_use(bind, backup) || smpp_connection_room(bind->connection) == 0)
            continue;
        int64_t open_at = isolation_open_at(&bind->isolation);
        if (open_at <= now) {
            binds->turn = index;
            return bind;
        }
        *again_at = MIN(*again_at, open_at);
    }
    return NULL;
}

struct bind *binds_choose_for_suspect(struct binds *binds, struct isolation_request request,
                                      int64_t now, int64_t *again_at)
{
    bool backup = needs_backup(binds);
    EACH(bind, binds->list) {
        if (!is_in_use(bind, backup))
            continue;
        int64_t turn_at = isolation_ask(&bind->isolation, request, bind->in_flight, now);
        if (turn_at > now)
            *again_at = MIN(*again_at, turn_at);
        else if (smpp_connection_room(bind->connection) > 0)
            return bind;
        /* One drains at a time, and the others carry on. */
        if (bind->isolation.draining)
            break;
    }
    return NULL;
}

void binds_end_isolation(struct binds *binds)
{
    EACH(bind, binds->list)
        isolation_withdraw(&bind->isolation);
}

void bind_submit(struct bind *bind, const struct smpp_pdu *request, void *tag, int64_t alone_until)
{
    if (alone_until != 0) {
        binds_end_isolation(bind->binds);
        isolation_begin(&bind->isolation, tag, alone_until);
    }
    bind->in_flight++;
    smpp_connection_request(bind->connection, request, tag);
}

bool binds_are_full(const struct binds *binds)
{
    bool backup = needs_backup(binds);
    EACH(bind, binds->list)
        if (is_in_use(bind, backup) && smpp_connection_room(bind->connection) > 0)
            return false;
    return true;
}

void binds_overlook(struct binds *binds, smpp_request_filter *chosen, void *context)
{
    EACH(bind, binds->list)
        if (bind->in_flight > 0)
            smpp_connection_overlook(bind->connection, chosen, context);
}
