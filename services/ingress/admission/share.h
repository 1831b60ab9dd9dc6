/* A bound that all logins share, and that none of them can use up for the others. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct share_bound {
    size_t shared;
    size_t assured; /* to each login, even when the others hold all that is shared */
};

/* A login may take more while it holds less than is still free, so one alone gets half. */
static inline bool share_allows(struct share_bound bound, size_t held, size_t held_by_all)
{
    return held < bound.assured || held + held_by_all < bound.shared;
}
