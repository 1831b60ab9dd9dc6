/*
 * Time. Instants and durations are int64_t milliseconds unless a name says otherwise. Code that
 * decides by the time takes `now` as an argument, so that tests need not sleep.
 */
#pragma once

#include "base/bytes.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define NEVER INT64_MAX

/* Since the Unix epoch. It can step, so it is for what is stored or shown. */
int64_t clock_now(void);
int64_t clock_now_microseconds(void);

/* Since an arbitrary start. It never steps, so it is for timeouts. */
int64_t clock_monotonic(void);
int64_t clock_monotonic_microseconds(void);

/* The same for as long as the monotonic clock runs on, which is until a reboot. 0 if unknown. */
uint64_t clock_boot(void);

struct clock_text {
    char text[40];
};

/* RFC 3339 in UTC, with milliseconds. */
struct clock_text clock_format(int64_t instant);

/* In its two largest units, such as "3m20s". Less than a second is "0s". */
struct clock_text clock_format_duration(int64_t duration);

/* Reads RFC 3339, or a date alone as its start in UTC. The seconds may be left out; the zone not.
 */
MUST_CHECK bool clock_parse(struct bytes text, int64_t *instant);
