/* The method table, and the long polls that wait. */
#pragma once

#include "stages/stages.h"

/* Runs the calls that have arrived, and adds each to `polls` or to `answered`. */
void methods_begin(struct stages *stages, struct call *calls, struct call **polls,
                   struct call **answered);

/* Moves the polls that have an answer, or whose wait is over, to `answered`. */
void methods_poll(struct stages *stages, struct call **polls, struct call **answered);
