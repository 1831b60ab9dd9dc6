/* The binds that are over a limit which a reload has lowered. */
#pragma once

#include "ingress/smpp/state.h"

/* Revokes them. Those that connected first stay. */
void smpp_excess_revoke(struct smpp_instance *instance);
