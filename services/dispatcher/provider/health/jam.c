#include "health/jam.h"

#include "base/macros.h"

enum {
    TELLING_RUN = 4,
    MOST_CREDIT = 64,
};

static uint32_t headroom(struct load load)
{
    return load.stalled < 2 * load.window ? 2 * load.window - load.stalled : 0;
}

static bool is_half_stalled(struct load load)
{
    return load.stalled > 0 && 2 * load.stalled >= load.window;
}

bool jam_leaves_reserve(struct load load)
{
    return load.in_flight < 2 * load.window - load.window / 4;
}

void jam_detect(struct jam *jam, struct load load, uint64_t run, int64_t now)
{
    if (jam->active || load.stalled < load.in_flight || !is_half_stalled(load))
        return;
    if (load.stalled >= load.window || run >= TELLING_RUN)
        *jam = (struct jam){.active = true, .began_at = now, .probe_at = MAX(jam->probe_at, now)};
}

void jam_review(struct jam *jam, struct load load)
{
    jam->active &= is_half_stalled(load);
}

void jam_answered(struct jam *jam, bool had_stalled)
{
    jam->active &= !had_stalled;
    jam->credit = MIN(jam->credit + 2, (uint32_t)MOST_CREDIT);
}

/* All that goes on credit may stall too, so it gets only half of the room. */
bool jam_has_credit(const struct jam *jam, struct load load)
{
    return jam->credit > 0 && 2 * (load.in_flight - load.stalled) < headroom(load);
}

void jam_probed(struct jam *jam, struct load load, int64_t stall_time, int64_t timeout, int64_t now)
{
    int64_t room = headroom(load);
    jam->probe_at = now + MAX(stall_time, room > 0 ? timeout / room : timeout);
}
