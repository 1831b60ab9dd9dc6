/* Router queue -> pending. A message that no route takes is selected again after a back-off. */
#include "transitions/transitions.h"

void defer_unroutable(struct stages *stages, const struct loaded_message *message)
{
    router_queue_forget(&stages->router_queue, message->stored.id);
    schedule_defer_unroutable(&stages->pending, message);
}
