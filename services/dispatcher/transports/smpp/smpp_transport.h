/* The transport of `smppclient` instances: each part is a submit_sm on one of several binds. */
#pragma once

#include "transports/transport.h"

extern const struct transport_type smpp_transport;
