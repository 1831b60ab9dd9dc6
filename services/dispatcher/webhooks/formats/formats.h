/* The ways in which an application is told of a receipt or an inbound message. No I/O. */
#pragma once

#include "formats/draft.h"

/* Clears the draft, and writes it in the format that the message's origin calls for. */
void formats_write(const struct notice *notice, struct draft *draft);
