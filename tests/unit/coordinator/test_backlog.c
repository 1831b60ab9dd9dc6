/* An operator lists, purges and reroutes what waits, and nothing else is touched. */
#include "bench.h"

/* Runs its block on a new bench for each `*profile`. */
#define ON_EVERY_PROFILE()                                                                 \
    for (const char *const *profile = profiles; *profile && (bench_start(*profile), true); \
         bench_finish(), profile++)

enum {
    LONG_QUEUE = 4500, /* too long to be read from its lanes */
};

static const char *const profiles[] = {"mmm", "fmm", "ffm", "fmf",  "fff", "pmm",
                                       "ppm", "pmp", "ppp", "fffp", NULL};

static void start(void)
{
    bench_start("fff");
}

TestSuite(backlog, .init = start, .fini = bench_finish);

static struct rpc_queue_request of(const char *name)
{
    return (struct rpc_queue_request){.name = bytes_of(name)};
}

static struct rpc_queue_response *step(enum rpc_method method, struct rpc_queue_request *request)
{
    struct rpc_queue_response *response = bench_call(method, request);
    request->walk = response->walk;
    return response;
}

/* The sum of all the pages. */
static struct rpc_queue_response walk(enum rpc_method method, struct rpc_queue_request request)
{
    struct rpc_queue_response all = {.more = true};
    while (all.more) {
        const struct rpc_queue_response *page = step(method, &request);
        cr_assert_not(page->unsettled);
        cr_assert_leq(page->counts.examined, 512);
        all.more = page->more;
        all.counts.examined += page->counts.examined;
        all.counts.done += page->counts.done;
        all.counts.claimed += page->counts.claimed;
        all.counts.tried += page->counts.tried;
        all.counts.duplicates += page->counts.duplicates;
        EACH(queued, page->messages)
            *ARRAY_ADD(&bench.arena, all.messages) = *queued;
    }
    return all;
}

static struct rpc_queue_counts purge(struct rpc_queue_request request)
{
    return walk(RPC_METHOD_PURGE_QUEUE, request).counts;
}

static struct rpc_queue_counts reroute(const char *from, const char *to)
{
    struct rpc_queue_request request = {.name = bytes_of(from), .to = bytes_of(to)};
    return walk(RPC_METHOD_REROUTE_QUEUE, request).counts;
}

static size_t count(struct rpc_queue_request request)
{
    return walk(RPC_METHOD_LIST_QUEUE, request).messages.count;
}

static struct message_id routed(const char *destinations)
{
    struct message_id id = admit_one();
    cr_assert_eq(route_all(destinations), 1);
    return id;
}

static void admit_many(size_t number, int64_t not_before)
{
    struct rpc_admit_request all = {0};
    for (size_t i = 0; i < number; i++) {
        struct envelope envelope = message();
        envelope.priority = i % PRIORITY_COUNT;
        envelope.not_before = not_before;
        *ARRAY_ADD(&bench.arena, all.admissions) = admit_request(envelope).admissions.items[0];
    }
    bench_call(RPC_METHOD_ADMIT, &all);
}

static void fill(size_t number, const char *destinations)
{
    admit_many(number, 0);
    while (number > 0) {
        struct rpc_record_destinations_request all = {0};
        struct rpc_select_response selected = select_all();
        EACH(item, selected.messages)
            *ARRAY_ADD(&bench.arena, all.routes) =
                record_request(item->id, destinations).routes.items[0];
        bench_call(RPC_METHOD_RECORD_DESTINATIONS, &all);
        cr_assert_gt(all.routes.count, 0);
        number -= all.routes.count;
    }
}

/* Lets the dispatcher of "a" claim its next message, try it, and give it back. */
static void try_once(void)
{
    struct rpc_release_request release = {.session = lease("a", NULL, 0)};
    *ARRAY_ADD(&bench.arena, release.work) = (struct rpc_returned){
        .id = claim(release.session, 1).work.items[0].id, .delay = HOUR, .attempts = 1};
    bench_call(RPC_METHOD_RELEASE, &release);
}

Test(backlog_on_profiles, each_queue_is_listed_and_purged_alone_and_its_senders_are_told)
{
    ON_EVERY_PROFILE()
    {
        struct message_id other = routed("b"), ids[RPC_WAITING_UNROUTABLE + 1];
        ids[RPC_WAITING_ROUTED] = routed("a");
        ids[RPC_WAITING_UNROUTABLE] = routed(NULL);
        struct envelope later = message();
        later.not_before = bench.now + HOUR;
        ids[RPC_WAITING_SCHEDULED] = admit(later).id;
        ids[RPC_WAITING_UNROUTED] = admit_one();

        struct rpc_count_scheduled_response *counted =
            bench_call(RPC_METHOD_COUNT_SCHEDULED, &(struct rpc_schedule_cursor){0});
        cr_assert(counted->scheduled == 1 && counted->others == 2 && counted->unroutable == 1, "%s",
                  *profile);
        for (enum rpc_waiting why = 0; why < COUNT_OF(ids); why++) {
            struct rpc_queue_request request = {.waiting = why, .name = BYTES("a")};
            struct rpc_queue_response listed = walk(RPC_METHOD_LIST_QUEUE, request);
            cr_assert_eq(listed.messages.count, 1, "%s %d", *profile, why);
            assert_same_id(listed.messages.items[0].id, ids[why]);

            cr_assert_eq(purge(request).done, 1);
            cr_assert_eq(purge(request).done, 0);
            cr_assert_eq(progress(ids[why]), RPC_PROGRESS_CANCELLED);
            struct rpc_claim_outbox_response told = events(NULL);
            cr_assert_eq(told.items.count, 1);
            assert_same_id(told.items.items[0].event.message_id, ids[why]);
            cr_assert_eq(told.items.items[0].event.kind, RECEIPT_FAILED);
        }
        cr_assert(depth(STAGE_PENDING) == 1 && depth(STAGE_ROUTER_QUEUE) == 0);
        cr_assert_eq(bench_report().description.unroutable, 0);
        cr_assert_eq(progress(other), RPC_PROGRESS_QUEUED);
    }
}

Test(backlog_on_profiles, a_long_queue_is_walked_to_its_end_although_more_arrives_than_a_page_takes)
{
    ON_EVERY_PROFILE()
    {
        fill(LONG_QUEUE, "a");
        struct rpc_queue_request request = of("a");
        size_t purged = 0, steps = 0;
        for (bool more = true; more; steps++) {
            const struct rpc_queue_response *page = step(RPC_METHOD_PURGE_QUEUE, &request);
            purged += page->counts.done;
            more = page->more;
            fill(520, "a");
            cr_assert_lt(steps, 10);
        }
        cr_assert_eq(purged, LONG_QUEUE, "%s", *profile);
        cr_assert_eq(depth(STAGE_ROUTED_WORK), steps * 520);
    }
}

Test(backlog, a_short_queue_is_found_without_a_walk_through_the_long_one_before_it)
{
    fill(LONG_QUEUE, "long");
    fill(600, "short");
    struct rpc_queue_response listed = walk(RPC_METHOD_LIST_QUEUE, of("short"));
    cr_assert(listed.messages.count == 600 && listed.counts.examined == 600);
    for (size_t i = 1; i < listed.messages.count; i++)
        cr_assert_lt(
            message_id_compare(listed.messages.items[i - 1].id, listed.messages.items[i].id), 0);
    cr_assert_eq(count(of("long")), LONG_QUEUE);
}

Test(backlog, long_queues_without_a_destination_are_told_apart)
{
    bench.settings.sms.router_queue_capacity = LONG_QUEUE;
    fill(LONG_QUEUE, NULL);
    admit_many(LONG_QUEUE + 1, bench.now + HOUR);
    admit_many(LONG_QUEUE + 2, 0);

    uint64_t scheduled = 0;
    for (struct rpc_count_scheduled_response page = {.more = true}; page.more;) {
        page = *(struct rpc_count_scheduled_response *)bench_call(RPC_METHOD_COUNT_SCHEDULED,
                                                                  &page.cursor);
        cr_assert_lt(page.scheduled, LONG_QUEUE + 1);
        scheduled += page.scheduled;
    }
    cr_assert_eq(scheduled, LONG_QUEUE + 1);
    cr_assert_eq(purge((struct rpc_queue_request){.waiting = RPC_WAITING_UNROUTABLE}).done,
                 LONG_QUEUE);
    cr_assert_eq(purge((struct rpc_queue_request){.waiting = RPC_WAITING_SCHEDULED}).done,
                 LONG_QUEUE + 1);
    cr_assert_eq(purge((struct rpc_queue_request){.waiting = RPC_WAITING_UNROUTED}).done,
                 LONG_QUEUE + 2);
}

Test(backlog, a_login_and_an_age_narrow_a_purge)
{
    struct message_id old = routed("a");
    struct envelope envelope = message();
    envelope.login = BYTES("shop");
    admit(envelope);
    route_all("a");
    bench_wait(MINUTE);
    routed("a");

    struct rpc_queue_request request = {
        .name = BYTES("a"), .login = BYTES("web"), .older_than = MINUTE / 2};
    cr_assert_eq(purge(request).done, 1);
    cr_assert_eq(progress(old), RPC_PROGRESS_CANCELLED);
    request = (struct rpc_queue_request){.name = BYTES("a"), .older_than = 100000 * DAY};
    cr_assert_eq(purge(request).done, 0);
}

Test(backlog, what_a_purge_left_is_all_sent_after_the_queue_was_measured)
{
    fill(8, "a");
    fill(8, "a");
    struct rpc_queue_request request = {.name = BYTES("a"), .limit = 11};
    step(RPC_METHOD_PURGE_QUEUE, &request);
    bench_wait(2 * SECOND);
    cr_assert_eq(claim(lease("a", NULL, 0), 99).work.count, 5);
}

Test(backlog, a_dry_run_changes_nothing_and_a_limit_stops_within_a_page)
{
    fill(5, "a");
    struct rpc_queue_request request = {.name = BYTES("a"), .dry_run = true};
    cr_assert_eq(purge(request).done, 5);
    request.to = BYTES("b");
    cr_assert_eq(walk(RPC_METHOD_REROUTE_QUEUE, request).counts.done, 5);
    cr_assert_eq(count(of("a")), 5);

    request = (struct rpc_queue_request){.name = BYTES("a"), .limit = 3};
    cr_assert_eq(step(RPC_METHOD_PURGE_QUEUE, &request)->counts.done, 3);
    cr_assert_eq(depth(STAGE_PENDING), 2);
    cr_assert_eq(purge(request).done, 2);
}

Test(backlog, a_purge_leaves_only_what_is_claimed_and_counts_what_was_tried)
{
    for (int i = 0; i < 4; i++)
        routed("a");
    try_once();
    cr_assert_eq(claim(lease("a", NULL, 0), 2).work.count, 2);
    bench_disconnect(1);
    cr_assert_eq(claim(lease("a", NULL, 0), 1).work.count, 1);

    struct rpc_queue_counts counts = reroute("a", "b");
    cr_assert(counts.done == 3 && counts.claimed == 1);
    cr_assert_eq(purge(of("a")).claimed, 1);
    counts = purge(of("b"));
    cr_assert(counts.done == 3 && counts.tried == 2);
    struct coordinator_report report = bench_report();
    const uint64_t *endings = report.counters.endings;
    cr_assert(endings[RPC_ENDING_CANCELLED] == 1 && endings[RPC_ENDING_FAILED] == 1 &&
              endings[RPC_ENDING_UNANSWERED] == 1);
}

Test(backlog, nothing_changes_after_a_restart_until_the_dispatcher_has_said_what_it_holds)
{
    struct rpc_work_key held = {.id = routed("a")};
    routed("a");
    claim(lease("a", NULL, 0), 1);
    bench_restart();
    struct rpc_queue_request request = of("a");
    cr_assert(step(RPC_METHOD_PURGE_QUEUE, &request)->unsettled);
    cr_assert(step(RPC_METHOD_REROUTE_QUEUE, &request)->unsettled);
    cr_assert_eq(count(request), 2);

    lease("a", &held, 1);
    struct rpc_queue_counts counts = purge(request);
    cr_assert(counts.done == 1 && counts.claimed == 1);
}

Test(backlog_on_profiles, what_a_dispatcher_holds_or_sent_is_known_although_its_route_was_lost)
{
    bench_start("fmm");
    struct rpc_work_key held[] = {{.id = routed("a")}, {.id = routed("a")}};
    claim(lease("a", NULL, 0), 2);
    bench_restart();
    lease("a", held, 2);
    submitted(held[0].id, "a", PARTS(7));

    struct rpc_queue_counts counts =
        purge((struct rpc_queue_request){.waiting = RPC_WAITING_UNROUTED, .dry_run = true});
    cr_assert(counts.done == 1 && counts.claimed == 1 && counts.tried == 1);
    route_all("b");
    counts = purge(of("b"));
    cr_assert(counts.done == 1 && counts.claimed == 1 && counts.tried == 1);
    receipt(7, RPC_STATE_DELIVERED);
    cr_assert_eq(progress(held[0].id), RPC_PROGRESS_DELIVERED);
    bench_finish();
}

Test(backlog, purging_copies_tells_nobody_and_spares_the_messages)
{
    struct message_id sent = routed("archive,a"), waiting = routed("archive,a");
    submitted(sent, "a", NO_RECEIPT);
    cr_assert_eq(purge(of("archive")).done, 2);
    cr_assert_eq(events(NULL).items.count, 0);
    cr_assert_eq(progress(sent), RPC_PROGRESS_SUBMITTED);
    cr_assert_eq(depth(STAGE_PENDING), 1);
    assert_same_id(claim(lease("a", NULL, 0), 9).work.items[0].id, waiting);
}

Test(backlog, a_purged_message_with_a_copy_has_failed_and_is_not_called_cancelled)
{
    struct message_id id = routed("archive,a");
    cr_assert_eq(purge(of("a")).done, 1);
    cr_assert_eq(progress(id), RPC_PROGRESS_FAILED);
    cr_assert_eq(events(NULL).items.count, 1);
    cr_assert_eq(claim(lease("archive", NULL, 0), 9).work.count, 1);
}

Test(backlog, every_part_of_a_purged_multipart_message_gets_a_receipt)
{
    for (uint8_t number = 1; number <= 3; number++) {
        struct envelope part = message();
        part.origin = ORIGIN_SMPP;
        part.concatenation = (struct concatenation){.reference = 1, .total = 3, .number = number};
        admit(part);
    }
    route_all("a");
    cr_assert_eq(purge(of("a")).done, 1);
    cr_assert_eq(events("web").items.count, 3);
}

Test(backlog_on_profiles, a_purge_that_was_told_is_not_undone_by_a_failed_commit_and_a_new_route)
{
    bench_start("fmmp");
    routed("a");
    bench_fail_next_commit(BACKEND_FILE, COMMIT_FAILS);
    struct rpc_queue_request request = of("a");
    cr_assert_eq(bench_try(RPC_METHOD_PURGE_QUEUE, &request)->failure.kind, ERROR_UNAVAILABLE);
    bench_restart();
    cr_assert_eq(route_all("b"), 0);
    cr_assert_eq(depth(STAGE_PENDING), 0);
    cr_assert_eq(events(NULL).items.count, 1);
    bench_finish();
}

Test(backlog_on_profiles, a_reroute_keeps_the_order_and_makes_outcomes_from_the_old_provider_stale)
{
    ON_EVERY_PROFILE()
    {
        struct message_id first = routed("a"), second = routed("a");
        cr_assert_eq(reroute("a", "b").done, 2);
        cr_assert_eq(reroute("a", "b").done, 0);
        submitted(first, "a", NO_RECEIPT);
        cr_assert_eq(claim(lease("a", NULL, 0), 9).work.count, 0);
        struct rpc_claim_work_response claimed = claim(lease("b", NULL, 0), 9);
        cr_assert_eq(claimed.work.count, 2, "%s", *profile);
        assert_same_id(claimed.work.items[0].id, first);
        assert_same_id(claimed.work.items[1].id, second);
        cr_assert_eq(claimed.work.items[0].generation, 1);
    }
}

Test(backlog, a_reroute_gives_no_provider_a_message_twice)
{
    struct message_id id = routed("a,b");
    submitted(id, "b", NO_RECEIPT);
    routed("b,a");
    routed("archive,a");
    struct rpc_queue_counts counts = reroute("a", "b");
    cr_assert(counts.done == 1 && counts.duplicates == 2);
    cr_assert_eq(count(of("archive")), 1);
}

Test(backlog, a_reroute_by_the_table_is_a_transfer_that_no_provider_caused)
{
    struct message_id id = routed("archive,a");
    cr_assert_eq(reroute("a", NULL).done, 1);
    cr_assert_eq(claim(lease("a", NULL, 0), 9).work.count, 0);
    struct rpc_select_response selected = select_all();
    cr_assert_eq(selected.messages.count, 1);
    const struct rpc_selected *transfer = &selected.messages.items[0];
    cr_assert(transfer->transfer && transfer->returns == 0 && transfer->others.count == 1);
    cr_assert_eq(cancel(id), RPC_RESULT_OK);
}

Test(backlog, the_late_answer_of_a_router_changes_nothing)
{
    struct message_id moved = routed("a"), purged = routed("c");
    reroute("a", NULL);
    reroute("c", NULL);
    cr_assert_eq(select_all().messages.count, 2);
    cr_assert(reroute("a", "b").done == 1 && purge(of("c")).done == 1);

    struct rpc_record_destinations_request late = {0};
    for (int i = 0; i < 2; i++) {
        struct rpc_route *route = ARRAY_ADD(&bench.arena, late.routes);
        *route = record_request(i == 0 ? moved : purged, "z").routes.items[0];
        route->transfer = true;
        route->destination = i == 0 ? BYTES("a") : BYTES("c");
    }
    bench_call(RPC_METHOD_RECORD_DESTINATIONS, &late);
    cr_assert(count(of("b")) == 1 && depth(STAGE_ROUTED_WORK) == 1);
    cr_assert_eq(bench_report().claims, 0);
}

Test(backlog, a_request_that_names_no_queue_is_refused)
{
    routed("a");
    struct rpc_queue_request requests[] = {
        of(""),
        {.waiting = RPC_WAITING_UNROUTABLE},
        {.name = BYTES("a"), .to = BYTES("b\tc")},
        {.name = BYTES("a"), .older_than = -1},
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        cr_assert_eq(bench_try(RPC_METHOD_REROUTE_QUEUE, &requests[i])->failure.kind,
                     ERROR_INVALID);
    cr_assert_eq(bench_try(RPC_METHOD_PURGE_QUEUE, &requests[0])->failure.kind, ERROR_INVALID);
}
