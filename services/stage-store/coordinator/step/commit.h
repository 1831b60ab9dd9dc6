/* The end of a step: its commit or, if that fails, the end of the epoch. */
#pragma once

#include "coordinator/step/instance.h"

void commit_begin_outage(struct coordinator *coordinator);

/* Ends the transaction. If it fails, so does the epoch. */
bool commit_step(struct coordinator *coordinator);
