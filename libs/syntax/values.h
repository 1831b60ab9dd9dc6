/* The forms in which an operator writes a value, in a file or on a command line. */
#pragma once

#include "base/bytes.h"

struct string_list {
    const char **items;
    size_t count;
};

struct integer_list {
    int64_t *items;
    size_t count;
};

/* "key_value,key_value". */
struct pair_list {
    struct pair {
        const char *key;
        const char *value;
    } * items;
    size_t count;
};

/* "host:port,[2001:db8::1]:port". */
struct endpoint_list {
    struct endpoint {
        const char *host;
        uint16_t port;
    } * items;
    size_t count;
};

/* "name:0x1400:octetstring,name:0x1401:nulterminated,name:0x1402:integer:2". */
struct tlv_list {
    struct named_tlv {
        const char *name;
        uint16_t tag;
        uint8_t width; /* of an integer; 0 for a string */
        bool terminated;
    } * items;
    size_t count;
};

bool string_list_contains(struct string_list list, struct bytes text);
bool integer_list_contains(struct integer_list list, int64_t value);

/* Whether it is an http or https URL with a host, and a possible port if it has one. */
bool url_is_callable(struct bytes url);

/* "250ms", "15s", "10m", "72h", "7d" or a sum such as "1h30m", in milliseconds. */
MUST_CHECK bool duration_parse(struct bytes text, int64_t *duration);

/* Bytes, alone or with a unit: B, KiB, MiB, GiB, TiB, or kB, MB, GB, TB in powers of 1000. */
MUST_CHECK bool size_parse(struct bytes text, int64_t *size);
