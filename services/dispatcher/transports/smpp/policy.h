/* What a provider's error status means. */
#pragma once

#include "smpp/protocol.h"
#include "transports/transport.h"

/* `status` is not SMPP_ROK. */
struct refusal policy_read(const struct provider_settings *settings, uint32_t status);
