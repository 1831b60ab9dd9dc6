/* The lower half of schedule.h: which of its lists each piece of work belongs in. */
#pragma once

#include "provider/schedule.h"

/* These two take the work out of the list that it is in, if any. */
void work_unlist(struct work *work);
void work_list_append(struct work_list *list, struct work *work);

/* Puts the work where its state says that it belongs. While it only awaits responses: nowhere. */
void placement_decide(struct schedule *schedule, struct work *work, int64_t now);

/* It is to wait in the store, for as long as triage says. */
void placement_defer(struct schedule *schedule, struct work *work, int64_t now);

/* Returns false, and moves the work, if it cannot go now in the way that its list would send it. */
bool placement_clear_to_send(struct schedule *schedule, struct work *work, int64_t now);

/* Gives the first parked work that can go its place back. Otherwise notes when to look again. */
bool placement_unpark_one(struct schedule *schedule, bool may_begin, int64_t now);
