#include "operator/queue_walk.h"

#include "base/clock.h"
#include "json/text.h"

void queue_walk_advance(struct queue_walk *walk, const struct rpc_queue_response *response)
{
    walk->request.walk = response->walk;
    walk->counts.examined += response->counts.examined;
    walk->counts.done += response->counts.done;
    walk->counts.claimed += response->counts.claimed;
    walk->counts.tried += response->counts.tried;
    walk->counts.duplicates += response->counts.duplicates;
}

/* Changes */

void queue_walk_limit(struct queue_walk *walk, uint64_t most)
{
    walk->request.dry_run = walk->counts.done >= most;
    walk->request.limit = walk->request.dry_run ? 0 : most - walk->counts.done;
}

uint64_t queue_walk_rewind(struct queue_walk *walk)
{
    /* With the same mark and this count, no more is done than was agreed to. */
    uint64_t counted = walk->counts.done;
    walk->request.walk.after_id = (struct message_id){0};
    walk->counts = (struct rpc_queue_counts){0};
    return counted;
}

json_t *queue_change_json(const struct rpc_queue_counts *counts, const char *did, uint64_t late,
                          bool finished)
{
    return json_pack("{sI sI s{sI sI sI sI} sb}", did, (json_int_t)counts->done, "tried",
                     (json_int_t)counts->tried, "left", "claimed", (json_int_t)counts->claimed,
                     "tried", (json_int_t)0, "duplicates", (json_int_t)counts->duplicates, "late",
                     (json_int_t)late, "finished", finished);
}

/* Pages */

struct queue_page queue_page_begin(struct queue_walk *walk)
{
    /* It looks for one message more than it shows, to learn whether another page follows. */
    return (struct queue_page){.size = walk->request.limit++};
}

bool queue_page_add(struct queue_page *page, struct queue_walk *walk,
                    const struct rpc_queue_response *response)
{
    struct arena *arena = &page->arena;
    EACH(message, response->messages)
        protocol_copy(RPC_QUEUED_FIELDS, message, ARRAY_ADD(arena, page->messages), arena);
    page->more = page->messages.count > page->size;
    page->messages.count -= page->more;
    walk->request.limit = page->size + 1 - page->messages.count;
    return response->more && !page->more;
}

const char *standing_name(enum rpc_standing standing)
{
    static const char *const names[] = {
        [RPC_STANDING_WAITING] = "waiting",
        [RPC_STANDING_REROUTING] = "rerouting",
        [RPC_STANDING_TRIED] = "tried",
        [RPC_STANDING_CLAIMED] = "claimed",
    };
    return (size_t)standing < COUNT_OF(names) ? names[standing] : "unknown";
}

bool queued_is_copy(const struct rpc_queued *message)
{
    return message->destination.name.size > 0 && !message->destination.reports;
}

json_t *queue_page_json(const struct queue_page *page)
{
    json_t *messages = json_array();
    struct message_id_text last = {0};
    EACH(message, page->messages) {
        last = message_id_format(message->id);
        struct clock_text due = clock_format(message->due_at);
        json_array_append_new(
            messages,
            json_pack("{ss so sI sI so so sb ss ss?}", "id", last.text, "login",
                      json_text(message->login), "priority", (json_int_t)message->priority,
                      "age_seconds", (json_int_t)(message->age / SECOND), "provider",
                      json_text_or_null(message->destination.name), "pool",
                      json_text_or_null(message->destination.pool), "copy", queued_is_copy(message),
                      "state", standing_name(message->standing), "due_at",
                      message->due_at != 0 ? due.text : NULL));
    }
    return json_pack("{so ss?}", "messages", messages, "next", page->more ? last.text : NULL);
}
