/*
 * Private to libs/rpc: what a client knows of its connection's clock (proto/frame.proto).
 *
 * A reading was taken before it arrived, so the client knows the least that the clock can show. A
 * deadline that is worked out from that passes at the server no later than it does at the client.
 * Other instants are on the client's monotonic clock. No I/O happens here.
 */
#pragma once

#include <stdint.h>

struct peer_clock {
    int64_t reading;
    int64_t heard_at;
};

/* The greeting is the reading 0. */
struct peer_clock peer_clock_start(int64_t now);

/* A response has come with `reading`, to a call that was made at `asked_at`. */
void peer_clock_hear(struct peer_clock *clock, int64_t reading, int64_t asked_at, int64_t now);

/* The least that it shows at `instant`. */
int64_t peer_clock_at(struct peer_clock clock, int64_t instant);
