#include "base/clock.h"
#include "config/config.h"
#include "router/batch.h"
#include "router/provider_news.h"

#include <criterion/criterion.h>

#define PROVIDER(name) INSTANCE(name, "smppclient")
#define INSTANCE(name, type) SET(name, "enable=true") SET(name, "type=" type)
#define SET(name, line) "outSms.instance." name "." line "\n"

static struct routing *routing;
static struct arena arena;
static struct tally tally;
static struct rpc_select_response selected;
static struct rpc_record_destinations_request request;

static void load(void)
{
    static const char *const lines[] = {
        PROVIDER("a"),
        PROVIDER("b"),
        PROVIDER("archive"),
        INSTANCE("p", "pool") SET("p", "members=a") SET("p", "fallback=b"),
        INSTANCE("r", "rewrite") SET("r", "from.replace=Shop"),
    };
    struct buffer properties = {0};
    struct problems problems = {0};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        buffer_append_string(&properties, lines[i]);
    struct config *config = config_parse(buffer_bytes(&properties), &problems);
    cr_assert_not_null(config);
    routing = routing_parse("routes", BYTES("r:to:equals:1\n+archive:to:equals:1\np:to:lessThan:3"),
                            config->instances, &problems);
    cr_assert_not_null(routing);
    config_free(config);
    problems_free(&problems);
    buffer_free(&properties);
}

static void release(void)
{
    routing_free(routing);
    tally_free(&tally);
    arena_free(&arena);
}

TestSuite(router, .init = load, .fini = release);

static struct rpc_selected *select_message_to(const char *to)
{
    struct buffer encoded = {0};
    envelope_encode(&(struct envelope){.from.text = BYTES("Bank"), .to.text = bytes_of(to)},
                    &encoded);
    struct rpc_selected *message = ARRAY_ADD(&arena, selected.messages);
    message->envelope = arena_copy(&arena, buffer_bytes(&encoded));
    buffer_free(&encoded);
    return message;
}

static const struct rpc_route *route_all(void)
{
    batch_route(routing, &selected, NEVER, &request, &arena, &tally);
    cr_assert_eq(request.routes.count, selected.messages.count);
    return request.routes.items;
}

Test(router, only_a_changed_envelope_goes_back_to_the_store)
{
    select_message_to("1");
    select_message_to("2");
    const struct rpc_route *routes = route_all();

    cr_assert_eq(routes[0].destinations.count, 2);
    EACH(destination, routes[0].destinations) {
        struct envelope envelope;
        struct error error;
        cr_assert(envelope_decode(destination->envelope, &envelope, &error));
        cr_assert(bytes_is(envelope.from.text, "Shop"));
        cr_assert_eq(destination->reports, bytes_is(destination->pool, "p"));
    }
    cr_assert_eq(routes[1].destinations.count, 1);
    cr_assert_eq(routes[1].destinations.items[0].envelope.size, 0);
}

Test(router, a_damaged_or_unroutable_message_does_not_spoil_its_batch)
{
    select_message_to("2")->envelope.size--;
    select_message_to("3");
    select_message_to("2");
    const struct rpc_route *routes = route_all();
    cr_assert_eq(routes[0].verdict, RPC_VERDICT_REJECTED);
    cr_assert_eq(routes[1].verdict, RPC_VERDICT_UNROUTABLE);
    cr_assert_eq(routes[2].verdict, RPC_VERDICT_ROUTED);
}

Test(router, a_transfer_names_the_work_that_it_replaces_and_avoids_its_siblings)
{
    struct rpc_selected *message = select_message_to("1");
    message->transfer = true;
    message->generation = 7;
    message->destination = BYTES("removed");
    ARRAY_ADD(&arena, message->others)->name = BYTES("a");

    const struct rpc_route *route = route_all();
    cr_assert(route->transfer && route->generation == 7 && bytes_is(route->destination, "removed"));
    cr_assert_eq(route->destinations.count, 1);
    cr_assert(bytes_is(route->destinations.items[0].name, "b"));
    cr_assert_eq(route->destinations.items[0].envelope.size, 0);
}

static struct rpc_select_request plan_at(int64_t now)
{
    struct provider_news news = {&selected, .known_since = HOUR, .now = now};
    struct rpc_select_request select = {.wait = MINUTE};
    provider_news_inform(&news, routing);
    provider_news_plan_evacuation(&news, routing, &select, &arena);
    return select;
}

Test(router, the_poll_ends_when_an_evacuation_falls_due)
{
    *ARRAY_ADD(&arena, selected.providers) = (struct rpc_provider){BYTES("b"), .binds = 1};
    *ARRAY_ADD(&arena, selected.queues) = (struct rpc_queue){BYTES("a"), BYTES("p"), .depth = 1};
    *ARRAY_ADD(&arena, selected.queues) = (struct rpc_queue){BYTES("a"), .depth = 1};

    struct rpc_select_request select = plan_at(HOUR + 4 * SECOND);
    cr_assert(select.wait == 6 * SECOND && select.evacuate.count == 0);
    select = plan_at(HOUR + 10 * SECOND);
    cr_assert(select.wait == MINUTE && select.evacuate.count == 1);
    cr_assert(bytes_is(select.evacuate.items[0].pool, "p"));

    *ARRAY_ADD(&arena, selected.providers) =
        (struct rpc_provider){BYTES("a"), .down_since = HOUR + 9 * SECOND};
    cr_assert_eq(plan_at(HOUR + 10 * SECOND).wait, 9 * SECOND);
}
