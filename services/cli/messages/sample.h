/* A message that is described by a command's first options. */
#pragma once

#include "command/command.h"
#include "message/envelope.h"

enum {
    SAMPLE_TO,
    SAMPLE_TEXT,
    SAMPLE_FROM,
    SAMPLE_PRIORITY,
    SAMPLE_OPTION_COUNT,
};

#define SAMPLE_OPTIONS(needs_text)                                                       \
    [SAMPLE_TO] = {"to", "NUMBER", .help = "the recipient", .required = true},           \
    [SAMPLE_TEXT] = {"text", "TEXT", .help = "in UTF-8", .required = (needs_text)},      \
    [SAMPLE_FROM] = {"from", "SENDER", .help = "a name or a number (default: Sendium)"}, \
    [SAMPLE_PRIORITY] = {"priority", "N", .help = "from 0, last, to 3, first (default: 2)"}

/* The envelope has a new id and no login. It points into `body` and the invocation. */
MUST_CHECK bool sample_compose(const struct invocation *invocation, struct envelope *envelope,
                               struct buffer *body, struct error *error);
