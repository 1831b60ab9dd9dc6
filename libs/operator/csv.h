/* CSV (RFC 4180) that is safe to open in a spreadsheet, whoever chose what is in its cells. */
#pragma once

#include "base/buffer.h"

/*
 * Appends one cell, quoted if it must be. Control characters and bad UTF-8 become "?", and an
 * apostrophe goes before whatever a spreadsheet could take for a formula.
 */
void csv_append_cell(struct buffer *out, struct bytes text);
