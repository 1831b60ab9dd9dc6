/* The dialect that takes a message as parameters: /sendsms, and Kannel's /cgi-bin/sendsms. */
#pragma once

#include "ingress/http/dialect/dialect.h"

extern const struct dialect sendsms_dialect;
