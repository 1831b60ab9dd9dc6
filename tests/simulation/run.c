#include "run.h"

#include "faults/disk.h"
#include "faults/engine.h"
#include "model/checks.h"
#include "model/observe.h"
#include "peers/peer.h"

#include <inttypes.h>

#define LONGEST_RETRY SECOND
#define LONGEST_CALM (10 * MINUTE) /* twice the longest back-off */

static struct {
    struct coordinator *coordinator;
    struct coordinator_report report;
    struct arena arena; /* of the report */
    bool serving;
    bool has_served;
    int64_t tried_at; /* to use storage */
    int64_t stop_by;
} store;

static bool uses_disk(void)
{
    return world.settings.profile.pending == BACKEND_FILE;
}

static void step_wall_clock(void)
{
    if (!world.clock_steps)
        return;
    world.clock_error = one_in(3) ? 0 : ((int64_t)draw(49) - 24) * (one_in(2) ? HOUR : 2 * SECOND);
    trace("the wall clock is %" PRId64 " ms ahead", world.clock_error);
    count(FIGURE_CLOCK_STEPS);
}

/* The store's life */

static void start(void)
{
    const struct backend_type *types[STAGE_COUNT];
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        types[stage] = engine_type(stage);
    store.coordinator = coordinator_create(&world.settings, types, random_next(&world.random));
    store.tried_at = world.now;
    if (uses_disk() && mishap(3))
        disk_arm(one_in(4) ? DISK_KILL : DISK_POWER_CUT, draw(1U << draw(7)), false);
}

static void restart(bool is_orderly)
{
    trace("the store %s", is_orderly ? "stops" : "dies");
    count(FIGURE_RESTARTS);
    if (!is_orderly) {
        engines_crash();
        disk_strike(DISK_KILL);
    }
    struct call *held = coordinator_destroy(store.coordinator);
    world.epoch++;
    peers_answer(held, false);

    if (uses_disk() && mishap(3))
        disk_strike(DISK_POWER_CUT);
    if (disk_state() == DISK_POWER_CUT)
        trace("the power is cut");
    disk_restart();
    model_restart();
    world.stopping = store.serving = false;
    /* A store that keeps nothing starts from the wall clock, and the checks use the true time. */
    if (world.settings.profile.receipts == BACKEND_MEMORY)
        world.clock_error = 0;
    else if (store.has_served && one_in(3))
        step_wall_clock();
    world.now += mishap(10) ? draw(10 * SECOND) : 0;
    start();
}

/* Steps */

/* Whether the step's transaction committed. */
static bool check_outage(const struct call *answered)
{
    const struct error *outage = &store.report.outage;
    struct engine_activity activity = engines_take_activity();
    bool is_up = outage->kind == ERROR_NONE;
    if (activity.tried)
        store.tried_at = world.now;

    for (const struct call *call = answered; call != NULL; call = call->next) {
        REQUIRE(call->failure.kind == ERROR_UNAVAILABLE || (store.serving && !activity.failed),
                store.serving ? RULE_ACKNOWLEDGE : RULE_RECOVER,
                "%s is answered although nothing was committed",
                rpc_method_describe(call->method)->name);
    }
    REQUIRE(!activity.failed || !is_up, RULE_VISIBLE, "a commit failed, and the store is ready");
    REQUIRE(outage->kind != ERROR_CORRUPT && !store.report.fatal, RULE_DURABLE, "%s", outage->text);
    REQUIRE(is_up || !activity.tried || world.disturbed, RULE_RECOVER,
            "storage failed without a fault: %s", outage->text);
    REQUIRE(world.now <= store.tried_at + LONGEST_RETRY, RULE_RECOVER,
            "the store does not try again");
    return is_up;
}

static struct call *step_store(struct step_input input)
{
    world.disturbed = false;
    input.now = wall_clock() * 1000;
    input.boot = 1;
    input.monotonic = world.now;
    input.stopping = world.stopping;
    struct call *answered = coordinator_step(store.coordinator, &input);
    arena_reset(&store.arena);
    coordinator_report(store.coordinator, &store.arena, &store.report);
    return answered;
}

static void step(void)
{
    world.step++;
    count(FIGURE_STEPS);
    int64_t pause = draw(world.calm ? SECOND : one_in(20) ? 2 * SECOND : SECOND / 10);
    world.now =
        MAX(world.now + 1, MIN(world.now + pause, coordinator_next_step(store.coordinator)));

    struct step_input input = {0};
    peers_act(&input);
    struct call *answered = step_store(input);
    bool was_serving = store.serving;
    store.serving = check_outage(answered);
    store.has_served |= store.serving;
    if (store.serving) {
        trace("storage holds %016" PRIx64 " %016" PRIx64, engine_image(STAGE_PENDING)->digest,
              engine_image(STAGE_RECEIPTS)->digest);
        observe_storage();
        check_step(&store.report, !was_serving);
    } else if (was_serving) {
        world.epoch++;
    }
    peers_answer(answered, was_serving && store.serving);

    if (disk_state() == DISK_POWER_CUT && !was_serving)
        count(FIGURE_CUTS_IN_RECOVERY);
    if (disk_state() != DISK_WORKS || (was_serving && !store.serving && mishap(4)))
        restart(false);
}

/* Faults */

static void damage_a_message(void)
{
    struct message *message = model.messages.items[draw(model.messages.count)];
    EACH(other, model.messages) {
        if (!message->now.pending && (*other)->now.pending)
            message = *other;
    }
    if (!message->now.pending || message->damaged)
        return;
    trace("%s is damaged", message->name);
    message->damaged = true;
    if (engine_damage(message->envelope.id))
        count(FIGURE_DAMAGED);
    restart(false);
    engines_take_activity();
}

static void deal_faults(void)
{
    if (store.serving && one_in(60))
        step_wall_clock();
    if (one_in(store.serving ? 40 : 10))
        engine_arm(one_in(2) ? STAGE_PENDING : STAGE_RECEIPTS, draw(ENGINE_FAULT_COUNT));
    if (uses_disk() && !disk_is_armed() && one_in(80)) {
        static const enum disk_fault faults[] = {DISK_ERROR, DISK_KILL, DISK_POWER_CUT,
                                                 DISK_POWER_CUT};
        disk_arm(faults[draw(COUNT_OF(faults))], draw(30), one_in(3));
    }

    if (world.stopping && (store.report.claims == 0 || world.now >= store.stop_by)) {
        restart(true);
    } else if (one_in(200)) {
        restart(false);
    } else if (one_in(300)) {
        world.stopping = true;
        store.stop_by = world.now + draw(3 * SECOND);
    } else if (store.serving && model.messages.count > 0 &&
               profile_is_durable(&world.settings.profile) && one_in(600)) {
        damage_a_message();
    }
}

static void calm_down(void)
{
    world.calm = true;
    disk_arm(DISK_WORKS, 0, false);
    engine_arm(STAGE_PENDING, ENGINE_WORKS);
    engine_arm(STAGE_RECEIPTS, ENGINE_WORKS);
    if (world.stopping)
        restart(true);

    /* At least until the peers have repeated what was not answered. */
    for (int64_t began = world.now; world.now < began + LONGEST_CALM;) {
        step();
        if (world.now > began + 5 * SECOND && store.serving && !check_finds_work())
            break;
    }
    check_all_ended();

    for (int day = 0; day < 5; day++) {
        world.now += DAY;
        step_store((struct step_input){0});
    }
    check_nothing_left();
}

void run(const struct plan *plan)
{
    world_begin(plan);
    disk_install();
    engines_install();
    start();
    while (world.step < plan->steps) {
        deal_faults();
        step();
    }
    calm_down();
    coordinator_destroy(store.coordinator);
}
