#include "operator/queue_depths.h"
#include "operator/queue_walk.h"

#include <criterion/criterion.h>

Test(queue_page, gathers_responses_until_it_has_seen_one_message_too_many)
{
    struct rpc_queued found[] = {{.priority = 1}, {.priority = 2}};
    struct rpc_queue_response response = {.messages = {found, 2}, .more = true};
    struct queue_walk walk = {.request.limit = 3};
    struct queue_page page = queue_page_begin(&walk);
    cr_assert_eq(walk.request.limit, 4);

    cr_assert(queue_page_add(&page, &walk, &response));
    cr_assert_eq(walk.request.limit, 2);
    cr_assert_not(queue_page_add(&page, &walk, &response));
    cr_assert(page.more && page.messages.count == 3 && page.messages.items[2].priority == 1);
    arena_free(&page.arena);
}

Test(queue_walk, a_change_only_counts_beyond_what_was_agreed)
{
    struct queue_walk walk = {0};
    queue_walk_advance(&walk, &(struct rpc_queue_response){.counts.done = 5});
    uint64_t agreed = queue_walk_rewind(&walk);

    queue_walk_advance(&walk, &(struct rpc_queue_response){.counts.done = 3});
    queue_walk_limit(&walk, agreed);
    cr_assert(!walk.request.dry_run && walk.request.limit == 2);
    queue_walk_advance(&walk, &(struct rpc_queue_response){.counts.done = 2});
    queue_walk_limit(&walk, agreed);
    cr_assert(walk.request.dry_run);
}

Test(queue_depths, the_count_ends_although_more_are_being_scheduled)
{
    struct queue_depths depths = queue_depths_begin();
    struct rpc_count_scheduled_response response = {.scheduled = 6, .others = 10, .more = true};
    cr_assert(queue_depths_add(&depths, &response));
    response.others = 20;
    cr_assert_not(queue_depths_add(&depths, &response));
    cr_assert(depths.of[RPC_WAITING_SCHEDULED] == 10 && depths.of[RPC_WAITING_UNROUTED] == 0);
}
