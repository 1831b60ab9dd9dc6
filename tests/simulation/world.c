#include "world.h"

#include "config/config.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

struct world world;

/* The linker sends the product here, from the only place where it asks the kernel for chance. */
void seeded_entropy(void *out, size_t size) __asm__("__wrap_arc4random_buf");

void seeded_entropy(void *out, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)out)[i] = (uint8_t)draw(256);
}

/* Bounds are small, so that they are reached. What must not hide a stuck message is long. */
static void choose_settings(struct settings *settings)
{
    settings->profile = world.plan.profile;
    settings->storage.path = world.plan.directory;
    settings->storage.postgresql.url = world.plan.postgres_url;
    settings->storage.postgresql.schema = "simulation";
    settings->sms.pending_capacity = 20 + draw(60);
    settings->sms.router_queue_capacity = 2 + draw(10);
    settings->sms.routed_work_capacity = 4 + draw(30);
    settings->sms.max_age = DAY;
    world.crowded = world.plan.seed % 2 == 0;
    world.clock_steps = one_in(2);
    world.disk_size = world.crowded && !one_in(3) ? (250 + draw(60)) * 1024 : 0;
    settings->storage.reserve = world.disk_size > 0 ? 128 * 1024 : 0;
    settings->dlr.capacity = world.crowded ? 20 + draw(40) : 1000000;
    settings->dlr.timeout = (5 + draw(20)) * SECOND;
    settings->dlr.retention = DAY;
    settings->dlr.unmatched_timeout = DAY;
    settings->rpc.lease = (4 + draw(8)) * SECOND;
}

void world_begin(const struct plan *plan)
{
    world.plan = *plan;
    world.now = 20000 * DAY;
    world.random.state =
        bytes_hash(bytes_of(plan->profile.name), plan->seed) + plan->profile.receipts;

    /* The defaults point into it. */
    static struct config *config;
    struct problems problems = {0};
    config = config_parse(BYTES(""), &problems);
    ENSURE(config != NULL);
    problems_free(&problems);
    world.settings = config->settings;
    choose_settings(&world.settings);

    /* The store would log every fault that it is dealt. */
    log_configure("simulation", LOG_LEVEL_ERROR + 1, false);
}

uint32_t draw(uint64_t bound)
{
    return (uint32_t)random_below(&world.random, bound);
}

bool one_in(uint32_t times)
{
    return draw(times) == 0;
}

bool mishap(uint32_t times)
{
    return !world.calm && one_in(times);
}

void count(enum figure figure)
{
    world.plan.figures[figure]++;
}

void trace(const char *format, ...)
{
    if (!world.plan.traces)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("%5" PRIu64 " %8" PRId64 "  ", world.step, world.now % DAY);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

void violation(const char *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("step %" PRIu64 " breaks \"%s\": ", world.step, rule);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}
