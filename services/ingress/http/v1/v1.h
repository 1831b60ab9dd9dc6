/* The JSON dialect, under /v1. */
#pragma once

#include "ingress/http/dialect/dialect.h"

extern const struct dialect v1_dialect;
