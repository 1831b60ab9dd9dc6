/* What --json prints. */
#pragma once

#include "json/text.h"

/* Prints `report` as one line, and releases it. */
void report_print(json_t *report);
