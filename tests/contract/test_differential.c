/*
 * The same random operations go to an SQL engine and to the memory backend, and every read must
 * agree. Keys, lanes and times are few, so that rows in the journal and in tables keep meeting.
 */
#include "base/random.h"
#include "config/config.h"
#include "fixture.h"

#include <inttypes.h>

enum {
    SEEDS = 3,
    STEPS = 2500,
    ID_COUNT = 24,
    TIME_COUNT = 4,
    KEY_COUNT = 3,
};

struct trial {
    struct fixture *f;
    struct backend *model;
    struct random random;
    struct arena arena; /* of one step */
    unsigned seed;
    unsigned step;
    size_t rows_compared;
};

struct lines {
    const char **items;
    size_t count;
};

#define MODEL_READ(result, stage, operation, ...)                                    \
    ({                                                                               \
        struct result found_ = {0};                                                  \
        t->model->type->stage->operation(t->model, __VA_ARGS__, &t->arena, &found_); \
        found_;                                                                      \
    })

/* The arguments of these two are evaluated once for each backend. */
#define WRITE_BOTH(stage, operation, ...)                     \
    (t->model->type->stage->operation(t->model, __VA_ARGS__), \
     t->f->backend->type->stage->operation(t->f->backend, __VA_ARGS__))

#define COMPARE_READ(result, describe, ordered, stage, operation, ...)                             \
    do {                                                                                           \
        struct backend *backends_[] = {t->model, t->f->backend};                                   \
        struct lines lines_[2] = {0};                                                              \
        for (size_t i_ = 0; i_ < 2; i_++) {                                                        \
            struct result found_ = {0};                                                            \
            backends_[i_]->type->stage->operation(backends_[i_], __VA_ARGS__, &t->arena, &found_); \
            EACH(item_, found_)                                                                    \
                *ARRAY_ADD(&t->arena, lines_[i_]) = describe(&t->arena, item_);                    \
        }                                                                                          \
        compare(t, #operation, lines_[0], lines_[1], ordered);                                     \
    } while (0)

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *join(struct trial *t, struct lines lines, bool ordered)
{
    if (!ordered && lines.count > 0)
        qsort(lines.items, lines.count, sizeof(*lines.items), compare_lines);
    const char *text = "";
    EACH(line, lines)
        text = arena_format(&t->arena, "%s[%s]", text, *line);
    return text;
}

static void compare(struct trial *t, const char *operation, struct lines expected,
                    struct lines found, bool ordered)
{
    const char *wanted = join(t, expected, ordered), *got = join(t, found, ordered);
    t->rows_compared += expected.count;
    if (strcmp(wanted, got) != 0)
        cr_assert_fail("%s, seed %u, step %u: %s found %s, not %s", t->f->backend->type->name,
                       t->seed, t->step, operation, got, wanted);
}

/* What is written */

static unsigned below(struct trial *t, unsigned bound)
{
    return (unsigned)random_below(&t->random, bound);
}

static struct message_id any_id(struct trial *t)
{
    return id_of(1 + below(t, ID_COUNT));
}

static int64_t any_time(struct trial *t)
{
    return 1 + below(t, TIME_COUNT);
}

static struct position any_position(struct trial *t)
{
    return below(t, 2) ? START : (struct position){any_time(t), any_id(t), 0};
}

static struct bytes any_content(struct trial *t)
{
    return bytes_of(below(t, 4) ? arena_format(&t->arena, "%*u", (int)below(t, 140), t->step) : "");
}

static struct message_ids any_ids(struct trial *t)
{
    struct message_ids ids = {0};
    for (unsigned number = 1 + below(t, 6); number <= ID_COUNT; number += 1 + below(t, 9))
        *ARRAY_ADD(&t->arena, ids) = id_of(number);
    return ids;
}

/* The first two have the same letters. */
static struct work_lane any_lane(struct trial *t)
{
    const struct work_lane lanes[] = {
        {BYTES("ab"), BYTES(""), WORK_WAITING, 1},
        {BYTES("a"), BYTES("b"), WORK_WAITING, 1},
        {BYTES("a"), BYTES("b"), WORK_REROUTING, 1},
        {BYTES("a"), BYTES("b"), WORK_TERMINAL, 1},
    };
    return lanes[below(t, COUNT_OF(lanes))];
}

static struct bytes any_endpoint(struct trial *t)
{
    return bytes_of(below(t, 2) ? "near" : "far");
}

static const uint64_t keys[KEY_COUNT] = {1, 2, UINT64_MAX};

static void change_pending(struct trial *t)
{
    struct pending_message message = {.id = any_id(t), .sender = BYTES("web")};
    message.place = (struct pending_place){below(t, 2), below(t, 4) == 0, any_time(t) - 1};
    message.expires_at = any_time(t);
    message.envelope = any_content(t);
    struct message_ids ids = {&message.id, 1};
    if (below(t, 3) == 0)
        WRITE_BOTH(pending, complete, message.id);
    else if (below(t, 3) == 0 || MODEL_READ(pending_messages, pending, read, ids).count > 0)
        WRITE_BOTH(pending, defer, message.id, message.place);
    else
        WRITE_BOTH(pending, admit, &message);
}

static void change_selections(struct trial *t)
{
    struct selection selection = {any_id(t), below(t, 4)};
    WRITE_BOTH(router_queue, forget, selection.id);
    if (below(t, 2))
        WRITE_BOTH(router_queue, select, &selection);
}

static void change_work(struct trial *t)
{
    struct work work = {any_id(t),   below(t, 2), 2,           any_lane(t),
                        any_time(t), t->step,     below(t, 9), below(t, 9),
                        below(t, 2), below(t, 2), below(t, 2), any_content(t)};
    struct message_ids ids = {&work.id, 1};
    struct works siblings = MODEL_READ(works, routed_work, read, ids);
    bool present = false;
    EACH(sibling, siblings)
        present |= sibling->slot == work.slot;
    if (below(t, 3) == 0)
        WRITE_BOTH(routed_work, complete, work.id, work.slot);
    else if (below(t, 3) == 0 || present)
        WRITE_BOTH(routed_work, transfer, &work);
    else
        WRITE_BOTH(routed_work, record, &work);
}

static void change_statuses(struct trial *t)
{
    struct status_record status = {any_id(t), below(t, 2), any_time(t), any_content(t)};
    struct message_ids ids = {&status.id, 1};
    if (below(t, 3) == 0)
        WRITE_BOTH(receipts, remove_status, status.id);
    else if (below(t, 3) == 0 || MODEL_READ(status_records, receipts, read_statuses, ids).count > 0)
        WRITE_BOTH(receipts, update_status, &status);
    else
        WRITE_BOTH(receipts, add_status, &status);
}

static void change_correlations(struct trial *t)
{
    struct correlation correlation = {keys[below(t, KEY_COUNT)], any_id(t)};
    WRITE_BOTH(receipts, uncorrelate, &correlation);
    if (below(t, 2))
        WRITE_BOTH(receipts, correlate, &correlation);
}

static void change_outbox(struct trial *t)
{
    struct outbox_record item = {any_id(t), any_endpoint(t), any_time(t), t->step, any_content(t)};
    struct message_ids ids = {&item.id, 1};
    if (below(t, 3) == 0)
        WRITE_BOTH(receipts, settle, item.id);
    else if (below(t, 3) == 0 || MODEL_READ(outbox_records, receipts, read_outbox, ids).count > 0)
        WRITE_BOTH(receipts, repost, &item);
    else
        WRITE_BOTH(receipts, post, &item);
}

/* What is read */

static const char *show_id(struct arena *arena, const struct message_id *id)
{
    return arena_format(arena, "%u", number_of(*id));
}

static const char *show_position(struct arena *arena, const struct position *position)
{
    return arena_format(arena, "%u at %" PRId64, number_of(position->id), position->due);
}

static const char *show_message(struct arena *arena, const struct pending_message *message)
{
    return arena_format(arena, "%u %d %d %" PRId64 " %" PRId64 " %.*s %.*s", number_of(message->id),
                        message->place.priority, message->place.unroutable, message->place.due,
                        message->expires_at, BYTES_ARGUMENTS(message->sender),
                        BYTES_ARGUMENTS(message->envelope));
}

static const char *show_selection(struct arena *arena, const struct selection *selection)
{
    return arena_format(arena, "%u %d", number_of(selection->id), selection->priority);
}

static const char *show_work(struct arena *arena, const struct work *work)
{
    return arena_format(arena, "%u %u/%u %.*s/%.*s %d %d %" PRId64 " %u %u %u %d %d %d %.*s",
                        number_of(work->id), work->slot, work->slot_count,
                        BYTES_ARGUMENTS(work->lane.destination), BYTES_ARGUMENTS(work->lane.pool),
                        work->lane.state, work->lane.priority, work->due, work->generation,
                        work->attempts, work->returns, work->begun, work->in_doubt, work->reports,
                        BYTES_ARGUMENTS(work->envelope));
}

static const char *show_status(struct arena *arena, const struct status_record *status)
{
    return arena_format(arena, "%u %d %" PRId64 " %.*s", number_of(status->id), status->finished,
                        status->due, BYTES_ARGUMENTS(status->content));
}

static const char *show_correlation(struct arena *arena, const struct correlation *correlation)
{
    return arena_format(arena, "%u %" PRIu64, number_of(correlation->id), correlation->key);
}

static const char *show_item(struct arena *arena, const struct outbox_record *item)
{
    return arena_format(arena, "%u %.*s %" PRId64 " %u %.*s", number_of(item->id),
                        BYTES_ARGUMENTS(item->endpoint), item->due, item->attempts,
                        BYTES_ARGUMENTS(item->content));
}

static void read_pending(struct trial *t)
{
    struct message_ids ids = any_ids(t);
    struct position after = any_position(t);
    size_t limit = 1 + below(t, 12);
    uint8_t priority = below(t, 2);
    bool unroutable = below(t, 4) == 0;
    int64_t until = any_time(t);
    COMPARE_READ(pending_messages, show_message, false, pending, read, ids);
    COMPARE_READ(positions, show_position, true, pending, list_scheduled, priority, unroutable,
                 after, limit);
    COMPARE_READ(positions, show_position, true, pending, list_expired, after, until, limit);
    COMPARE_READ(message_ids, show_id, true, pending, list, after.id, limit);
    COMPARE_READ(selections, show_selection, true, router_queue, restore, after.id, limit);
}

static void read_work(struct trial *t)
{
    struct message_ids ids = any_ids(t);
    struct work_lane lane = any_lane(t);
    struct position after = any_position(t);
    after.slot = below(t, 2);
    size_t limit = 1 + below(t, 12);
    COMPARE_READ(works, show_work, false, routed_work, read, ids);
    COMPARE_READ(works, show_work, true, routed_work, list, &lane, after, limit);
}

static void read_receipts(struct trial *t)
{
    struct message_ids ids = any_ids(t);
    struct position after = any_position(t);
    struct bytes endpoint = any_endpoint(t);
    size_t limit = 1 + below(t, 12), first = below(t, KEY_COUNT);
    bool finished = below(t, 2);
    int64_t until = any_time(t);
    COMPARE_READ(status_records, show_status, false, receipts, read_statuses, ids);
    COMPARE_READ(status_records, show_status, true, receipts, list_statuses, finished, after, until,
                 limit);
    COMPARE_READ(correlations, show_correlation, false, receipts, resolve, keys + first,
                 KEY_COUNT - first);
    COMPARE_READ(outbox_records, show_item, false, receipts, read_outbox, ids);
    COMPARE_READ(outbox_records, show_item, true, receipts, list_outbox, endpoint, after, limit);
}

/* How transactions end */

static void end_transaction(struct trial *t)
{
    struct backend *backend = t->f->backend;
    unsigned ending = below(t, 32);
    bool kept = ending >= 8;
    if (below(t, 5) == 0)
        backend->type->ledger->probe(backend);
    if (backend->failure.kind != ERROR_NONE)
        cr_assert_fail("seed %u, step %u: %s", t->seed, t->step, backend->failure.text);
    (kept ? t->model->type->commit : t->model->type->rollback)(t->model);
    t->model->type->begin(t->model);

    if (ending == 0) {
        crash(t->f);
    } else if (ending == 1) {
        restart(t->f);
    } else if (ending < 5) {
        roll_back(t->f);
    } else {
        if (!kept)
            error_set(&backend->failure, ERROR_UNAVAILABLE, "a failure");
        backend->type->commit(backend);
        backend->type->begin(backend);
    }
}

static void probe(struct trial *t)
{
    if (below(t, 5) == 0)
        t->f->backend->type->ledger->probe(t->f->backend);
}

ENGINE_CONTRACT(differential, an_engine_agrees_with_memory_through_rollbacks_probes_and_crashes)
{
    static void (*const actions[])(struct trial *) = {
        change_pending,  change_pending,  change_selections,   change_work,
        change_work,     change_statuses, change_correlations, change_outbox,
        read_pending,    read_work,       read_receipts,       probe,
        end_transaction,
    };
    struct error error;
    struct trial trial = {.f = f,
                          .model = backend_type_find("memory")->open(&f->config->settings, &error)};
    struct trial *t = &trial;
    cr_assert_not_null(t->model);
    t->model->type->begin(t->model);
    for (t->seed = 1; t->seed <= SEEDS; t->seed++) {
        t->random.state = t->seed;
        for (t->step = 0; t->step < STEPS; t->step++) {
            actions[below(t, COUNT_OF(actions))](t);
            arena_reset(&t->arena);
        }
    }
    cr_assert_gt(t->rows_compared, SEEDS * STEPS);
    t->model->type->rollback(t->model);
    t->model->type->close(t->model);
    arena_free(&t->arena);
}
