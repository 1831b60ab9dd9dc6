/* The `rewrite` filter, which changes a message's sender, recipient or text. */
#pragma once

#include "routing/target.h"

void rewrite_init(struct rewrite *rewrite, const struct instance *instance, struct routing *routing,
                  struct problems *problems);

/*
 * Rewrites `envelope`, whose new fields point into `arena`, and sets `changed` if it did. False,
 * with a reason for the sender, if the result could not be sent.
 */
MUST_CHECK bool rewrite_apply(const struct rewrite *rewrite, struct envelope *envelope,
                              struct subject *subject, struct arena *arena, bool *changed,
                              struct error *error);
