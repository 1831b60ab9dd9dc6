/* The escapes in a callback URL, such as %d. */
#pragma once

#include "base/buffer.h"

/* What each escape stands for, by its letter. One that is unset stays in the URL as it is. */
struct url_escapes {
    /* If set: %k is its first word, each %S takes the next, and %r is those left. So does %s,
     * unless it has a value. */
    struct bytes words;
    struct bytes values[128];
    bool keeps_colons[128]; /* as Kannel writes them; a colon cannot end a value in a query */
};

/*
 * Appends the URL with each escape replaced, once, by its encoded value. "%%" is a percent sign,
 * and percent-encoding that forms valid UTF-8 is left alone, even where it begins like an escape.
 */
void url_expand(struct bytes url, const struct url_escapes *escapes, struct buffer *out);

/* As in a form: a space is "+". */
void url_append_value(struct buffer *out, struct bytes value);

/* Appends a URL that has no escapes, encoding only what none may hold: spaces and non-ASCII. */
void url_append_literal(struct buffer *out, struct bytes url);
