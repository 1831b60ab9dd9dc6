/* The metrics of each smppserver instance. */
#pragma once

#include "ingress/smpp/client.h"

void smpp_metrics_write(const struct smpp_instance *instances, struct buffer *out);
