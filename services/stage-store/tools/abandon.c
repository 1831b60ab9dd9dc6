#include "command/confirm.h"
#include "tools/census.h"
#include "tools/move.h"
#include "tools/tool.h"

#include <stdio.h>

enum {
    OPTION_YES,
};

/*
 * Normally the stores that stand in the way of the configured layout. With no obstacle, the
 * settings have yet to be changed, and all that is outstanding would block that.
 */
static struct obstacles choose(const struct guard *guard)
{
    struct obstacles obstacles = guard_find_obstacles(guard);
    bool unchanged = obstacles.from == NULL && obstacles.vanished == NULL && !obstacles.migrating &&
                     guard->marker.state != MARKER_ABSENT &&
                     layout_is_same(&guard->marker.layout, &guard->wanted);
    for (enum guarded_store index = 0; index < GUARDED_COUNT; index++) {
        const struct durable_store *store = &guard->stores[index];
        if (store->backend != NULL && !obstacles.blocks[index] && (unchanged || store->migrating)) {
            obstacles.blocks[index] = true;
            outstanding_add(&obstacles.counted, store->outstanding);
        }
    }
    return obstacles;
}

/* Corrects `counted` to what was deleted, as a migration may have left the ledger wrong. */
static bool empty_store(struct durable_store *store, struct outstanding *counted,
                        struct error *error)
{
    struct moved deleted = {0};
    if (!move_to_nowhere(store, &deleted, error))
        return false;
    counted->messages += deleted.messages - store->outstanding.messages;
    counted->receipts += deleted.statuses - store->outstanding.receipts;
    counted->outbox += deleted.outbox - store->outstanding.outbox;
    return census_correct_ledger(store, error) && durable_store_set_migrating(store, false, error);
}

static void print_result(const struct obstacles *given_up, bool json)
{
    const struct outstanding *counts = &given_up->counted;
    if (json) {
        report_print(json_pack("{sI sI sI sb}", "messages", (json_int_t)counts->messages,
                               "awaited_receipts", (json_int_t)counts->receipts, "outbox",
                               (json_int_t)counts->outbox, "exact", !given_up->uncounted));
        return;
    }
    printf("abandoned %s%s\n", given_up->uncounted ? "at least " : "",
           outstanding_describe(*counts).text);
    if (given_up->out_of_reach)
        puts("a store that could not be opened was forgotten, not emptied");
}

static bool give_up(struct tool *tool, struct guard *guard, struct error *error)
{
    struct obstacles chosen = choose(guard);
    if (!confirm(tool->invocation->values[OPTION_YES] != NULL, error, "this gives up %s%s for good",
                 chosen.uncounted ? "at least " : "", outstanding_describe(chosen.counted).text))
        return false;

    /* An abandonment that is cut short leaves wrong counts, so no stage-store may start on it. */
    for (enum guarded_store index = 0; index < GUARDED_COUNT; index++) {
        struct durable_store *store = &guard->stores[index];
        if (chosen.blocks[index] && !(durable_store_set_migrating(store, true, error) &&
                                      empty_store(store, &chosen.counted, error)))
            return false;
    }
    if (!guard_adopt(guard, error))
        return false;
    struct outstanding left = {0};
    for (enum guarded_store index = 0; index < GUARDED_COUNT; index++) {
        if (!chosen.blocks[index])
            outstanding_add(&left, guard->stores[index].outstanding);
    }
    guard_record_stop(guard, left);
    print_result(&chosen, tool->invocation->json);
    return true;
}

static bool abandon(struct tool *tool, struct error *error)
{
    struct guard guard = {0};
    enum stage stage;
    bool done = tool_lock(tool, error) && guard_survey(&guard, tool->settings, error) &&
                guard_check_reach(&guard, &stage, error) && give_up(tool, &guard, error);
    guard_close(&guard);
    return done;
}

static enum exit_status run(const struct invocation *invocation)
{
    return tool_run(invocation, abandon);
}

const struct command abandon_command = {
    .name = "abandon",
    .summary = "Give up the records that block a change of profile, while stopped",
    .options = {[OPTION_YES] = {.name = "yes", .help = "do it without asking"}},
    .reports = true,
    .run = run,
};
