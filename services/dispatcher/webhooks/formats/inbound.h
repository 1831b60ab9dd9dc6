/* What the formats of inbound messages share: the fields, and the escapes in forward.mo.url. */
#pragma once

#include "formats/draft.h"

enum {
    INBOUND_FIELD_COUNT = 7
};

struct inbound_fields {
    struct inbound_field {
        const char *json_name, *form_name;
        uint8_t escape;
        struct bytes value;
    } items[INBOUND_FIELD_COUNT];
    struct bytes octets; /* the body in hex if its text cannot stand for it, and otherwise empty */
};

/* Writes the draft's URL, and returns what belongs in its body. */
struct inbound_fields inbound_begin(const struct notice *notice, struct draft *draft);
