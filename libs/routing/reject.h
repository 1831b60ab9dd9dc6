/* The `reject` filter, which fails the messages that its patterns match. */
#pragma once

#include "routing/target.h"

void reject_init(struct reject *reject, const struct instance *instance, struct routing *routing,
                 struct problems *problems);

/* A pattern that gives up counts as a match, so that no text can slip past it. */
bool reject_applies(const struct reject *reject, struct subject *subject);
