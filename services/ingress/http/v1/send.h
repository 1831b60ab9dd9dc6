/* POST /v1/messages. */
#pragma once

#include "ingress/http/v1/call.h"

v1_operation v1_send;
