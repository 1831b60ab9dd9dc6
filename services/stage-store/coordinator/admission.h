/* Admit: takes each message into pending once, or refuses it with the reason. */
#pragma once

#include "coordinator/coordinator.h"
#include "message/envelope.h"

void admission_admit(struct coordinator *coordinator, struct call *call);

/* Puts a message into pending, due at its own not-before time or at `held_until` if that is later.
 */
void admission_store(struct coordinator *coordinator, const struct envelope *envelope,
                     struct bytes encoded, int64_t held_until);
