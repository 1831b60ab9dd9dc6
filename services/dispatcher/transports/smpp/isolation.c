#include "smpp-transport/isolation.h"

#include "base/clock.h"
#include "base/macros.h"

int64_t isolation_ask(struct isolation *isolation, struct isolation_request request,
                      uint32_t in_flight, int64_t now)
{
    if (isolation->suspect != NULL)
        return NEVER;
    if (now < isolation->first_turn_at)
        return isolation->first_turn_at;
    if (!isolation->draining) {
        if (request.others_wait && now < isolation->rest_until)
            return isolation->rest_until;
        isolation->draining = true;
        isolation->began_at = now;
    }
    return in_flight == 0 ? now : isolation->began_at + request.patience;
}

void isolation_withdraw(struct isolation *isolation)
{
    isolation->draining = false;
}

void isolation_begin(struct isolation *isolation, const void *suspect, int64_t alone_until)
{
    isolation->draining = false;
    isolation->suspect = suspect;
    isolation->alone_until = alone_until;
}

bool isolation_end(struct isolation *isolation, const void *landed, int64_t now)
{
    if (isolation->suspect != landed)
        return false;
    isolation->suspect = NULL;
    int64_t ended_at = MIN(now, isolation->alone_until);
    isolation->rest_until = ended_at + MAX(ended_at - isolation->began_at, 1);
    return now < isolation->alone_until;
}

int64_t isolation_open_at(const struct isolation *isolation)
{
    if (isolation->draining)
        return NEVER;
    return isolation->suspect != NULL ? isolation->alone_until : 0;
}
