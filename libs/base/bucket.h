/* A rate limit: a token bucket for one second's worth, or one token. A zeroed one is full. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bucket {
    double spent; /* and not yet earned back */
    int64_t counted_at;
};

/*
 * Takes `count` tokens, or none. A full bucket gives more than it holds, and is then in debt.
 * `rate` is a second's, and 0 is no limit. `now` is in monotonic microseconds.
 */
bool bucket_take(struct bucket *bucket, double rate, size_t count, int64_t now);
