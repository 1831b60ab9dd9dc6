/* The formats. Each is a file of that name, and has a row in the table of formats.c. */
#pragma once

#include "formats/draft.h"

typedef void format_writer(const struct notice *notice, struct draft *draft);

format_writer receipt_url_write;
format_writer receipt_json_write;
format_writer inbound_json_write;
format_writer inbound_form_write;
