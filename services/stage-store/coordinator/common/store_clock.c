#include "common/store_clock.h"

#include "base/reader.h"
#include "common/step.h"

/* In microseconds. A smaller difference between the two clocks is taken for drift, and followed. */
#define SMALLEST_STEP (SECOND * 1000)

#define IDLE_SAVE_INTERVAL (10 * SECOND)

/* Puts the clock at `now_us` while the wall clock shows `wall`. */
static void set_lead(struct store_clock *clock, int64_t now_us, int64_t wall)
{
    int64_t lead = llabs(now_us - wall) < SMALLEST_STEP ? 0 : now_us - wall;
    if (llabs(lead - clock->lead) >= SMALLEST_STEP) {
        log_warning("the wall clock has stepped %s by %s; delays and validities keep their length",
                    lead > clock->lead ? "back" : "forward",
                    clock_format_duration(llabs(lead - clock->lead) / 1000).text);
    }
    clock->lead = lead;
    clock->stepped_at = now_us / 1000;
    clock->must_save = true;
}

static void set_time(struct step *step, int64_t now_us)
{
    step->now_us = now_us;
    step->now = now_us / 1000;
}

void store_clock_advance(struct step *step, const struct step_input *input)
{
    struct store_clock *clock = &step->clock;
    int64_t elapsed = MAX(input->monotonic - step->monotonic, 0);
    int64_t expected = step->now_us + elapsed * 1000;
    if (step->now_us != 0 && llabs(input->now + clock->lead - expected) >= SMALLEST_STEP)
        set_lead(clock, expected, input->now);
    clock->boot = input->boot;
    step->monotonic = input->monotonic;
    set_time(step, MAX(input->now + clock->lead, step->now_us + 2));
}

/* The ledger's entry: its number is `now_us`, and its data these in order, 64 bits each. */
struct saved_clock {
    int64_t now_us;
    int64_t lead;
    int64_t applied_lead;
    int64_t monotonic;
    uint64_t boot;
    int64_t stepped_at;
};

/*
 * A store without the entry ran on the wall clock, until its last recovery and its newest message.
 * An id that is far ahead is passed over, as an ingress with a wrong clock may have made it.
 */
static struct saved_clock find_saved(struct ledger_entries entries, int64_t wall)
{
    struct saved_clock saved = {0};
    EACH(entry, entries) {
        int64_t admitted_at = (int64_t)((uint64_t)entry->number >> 16);
        if (bytes_is(entry->name, LEDGER_RECOVERED))
            saved.now_us = MAX(saved.now_us, MIN(entry->number, NEVER / 2000) * 1000);
        if (bytes_is(entry->name, LEDGER_NEWEST) && admitted_at < wall / 1000 + DAY)
            saved.now_us = MAX(saved.now_us, admitted_at * 1000);
        if (!bytes_is(entry->name, LEDGER_CLOCK))
            continue;
        struct reader data = reader_of(entry->data);
        saved.now_us = entry->number;
        saved.lead = (int64_t)reader_u64(&data);
        saved.applied_lead = (int64_t)reader_u64(&data);
        saved.monotonic = (int64_t)reader_u64(&data);
        saved.boot = reader_u64(&data);
        saved.stepped_at = (int64_t)reader_u64(&data);
        break;
    }
    return saved;
}

/* Where the clock would be if it had run on. */
static int64_t resume(const struct step *step, struct saved_clock saved, int64_t wall)
{
    if (saved.boot != 0 && saved.boot == step->clock.boot && saved.monotonic <= step->monotonic)
        return saved.now_us + (step->monotonic - saved.monotonic) * 1000;

    /*
     * After a reboot only the wall clock can tell how long the store was down. If that has caught
     * up with ours, it may have been set right since, and to add the lead would expire messages.
     */
    if (saved.lead > 0 && wall >= saved.now_us)
        return wall;
    if (wall + saved.lead >= saved.now_us)
        return wall + saved.lead;
    return saved.now_us + SMALLEST_STEP; /* past whatever was written after it was saved */
}

void store_clock_restore(struct step *step, struct ledger_entries entries)
{
    struct store_clock *clock = &step->clock;
    int64_t wall = step->now_us - clock->lead;
    struct saved_clock saved = find_saved(entries, wall);
    if (saved.now_us <= 0)
        return;
    int64_t now_us = resume(step, saved, wall);
    clock->lead = saved.lead;
    clock->stepped_at = saved.stepped_at;
    clock->applied_lead = saved.applied_lead;
    if (llabs(wall + saved.lead - now_us) >= SMALLEST_STEP)
        set_lead(clock, now_us, wall);
    set_time(step, wall + clock->lead);
}

/* An idle store is written to only while it holds something whose time runs. */
static bool is_worth_saving(const struct step *step, bool holds_anything)
{
    int64_t unsaved = step->monotonic - step->clock.saved_at;
    if (step->changed_tallies != NULL)
        return unsaved >= SECOND;
    return unsaved >= IDLE_SAVE_INTERVAL && holds_anything;
}

void store_clock_save(struct step *step, bool holds_anything)
{
    struct store_clock *clock = &step->clock;
    if (!clock->must_save && !is_worth_saving(step, holds_anything))
        return;
    clock->must_save = false;
    clock->saved_at = step->monotonic;

    struct buffer *data = &step->scratch;
    buffer_clear(data);
    buffer_append_u64(data, (uint64_t)clock->lead);
    buffer_append_u64(data, (uint64_t)clock->applied_lead);
    buffer_append_u64(data, (uint64_t)step->monotonic);
    buffer_append_u64(data, clock->boot);
    buffer_append_u64(data, (uint64_t)clock->stepped_at);
    struct ledger_entry entry = {BYTES(LEDGER_CLOCK), step->now_us, buffer_bytes(data)};
    ledger_write(step, storage_lasting_stage(step->settings), &entry);
}

int64_t to_wall_clock(const struct step *step, int64_t instant)
{
    return instant != 0 ? instant - step->clock.lead / 1000 : 0;
}

int64_t from_wall_clock(const struct step *step, int64_t instant)
{
    return instant > 0 ? MAX(MIN(instant, NEVER / 4) + step->clock.lead / 1000, 1) : 0;
}

int64_t message_age(const struct step *step, struct message_id id)
{
    return MAX(to_wall_clock(step, step->now) - message_id_time(id), 0);
}
