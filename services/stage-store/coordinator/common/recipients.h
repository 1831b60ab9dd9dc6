/*
 * Recipients' numbers, which tell apart the messages to which a provider gave the same id.
 *
 * A receipt may give the number with or without "+", "00", a trunk prefix or the country code. So
 * two numbers are alike if, without their leading zeros, one is the end of the other.
 */
#pragma once

#include "base/bytes.h"

enum {
    RECIPIENT_TAG_BITS = 20,
};

struct number {
    uint64_t value; /* of its last 18 digits */
    uint8_t digits; /* 0 if the address is no number */
};

enum likeness {
    LIKENESS_NONE,
    LIKENESS_ENDING,
    LIKENESS_WHOLE,
};

struct number number_of_address(struct bytes address);
enum likeness number_likeness(struct number a, struct number b);

/* The same for numbers that are alike, and 0 only for no number. It is stored. */
uint64_t number_tag(struct number number);

/*
 * The key under which a correlation is stored for a recipient, and the reverse. Only its lowest
 * RECIPIENT_TAG_BITS differ, so one range of keys holds an id's messages for all recipients.
 */
static inline uint64_t recipient_key(uint64_t correlation, struct number recipient)
{
    return correlation != 0 ? correlation ^ number_tag(recipient) : 0;
}
