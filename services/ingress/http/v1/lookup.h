/*
 * GET and DELETE /v1/messages/{id}: what became of a message, and cancelling it.
 *
 * Both ask the stage-store, so it does not matter which ingress or HTTP dialect took the message.
 * An id that is another login's, unknown or malformed gets one and the same answer.
 */
#pragma once

#include "ingress/http/v1/call.h"

v1_operation v1_read, v1_cancel;
