/* From the instances of smsg.properties to targets. Private to this library. */
#pragma once

#include "routing/target.h"

/* Makes a target of every instance. */
void targets_add_instances(struct routing *routing, struct instance_list instances,
                           struct problems *problems);
