/* What a provider's error status means. */
#pragma once

#include "dispatcher/retry.h"

/* `status` is not SMPP_ROK. */
struct refusal policy_read(const struct provider_settings *settings, uint32_t status);
