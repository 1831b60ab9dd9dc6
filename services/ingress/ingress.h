/*
 * The ingress: speaks HTTP and SMPP to clients and admits their messages to the stage-store. It
 * keeps nothing that a restart could lose.
 *
 * Each dialect (http/sendsms/, http/v1/, smpp/) turns what its clients send into envelopes, and
 * calls down into admission/, which validates them and takes them to the store in batches.
 */
#pragma once

#include "service/service.h"

extern const struct service_definition ingress_service;
