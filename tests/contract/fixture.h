/*
 * The contract that every backend keeps. Each CONTRACT runs once for each row of the table in
 * fixture.c, on an empty store, inside an open transaction.
 */
#pragma once

#include "backends/ledger.h"
#include "backends/pending.h"
#include "backends/receipts.h"
#include "backends/routed_work.h"
#include "backends/router_queue.h"
#include "base/clock.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>

struct fixture {
    const struct subject *subject;
    struct config *config;
    struct backend *backend;
    struct arena arena;
};

enum subjects {
    EVERY_SUBJECT,
    BOUNDED_SUBJECTS,
    EACH_ENGINE,
    SUBJECTS_COUNT,
};

struct criterion_test_params fixture_subjects(enum subjects which);
void fixture_run(size_t subject, void (*test)(struct fixture *fixture));

#define CONTRACT(suite, name) CONTRACT_OF(suite, name, EVERY_SUBJECT)

/* For the backends that can tell how much room they have. */
#define BOUNDED_CONTRACT(suite, name) CONTRACT_OF(suite, name, BOUNDED_SUBJECTS)

/* Once for each SQL engine, whose rows stay in the journal until the test settles them. */
#define ENGINE_CONTRACT(suite, name) CONTRACT_OF(suite, name, EACH_ENGINE)

#define CONTRACT_OF(suite, name, which)                   \
    static void suite##_##name##_body(struct fixture *f); \
    ParameterizedTestParameters(suite, name)              \
    {                                                     \
        return fixture_subjects(which);                   \
    }                                                     \
    ParameterizedTest(size_t *subject, suite, name)       \
    {                                                     \
        fixture_run(*subject, suite##_##name##_body);     \
    }                                                     \
    static void suite##_##name##_body(struct fixture *f)

/* Each ends the transaction and begins the next. A durable store is reopened after a commit. */
void commit(struct fixture *f);
void roll_back(struct fixture *f);

/* Drops the transaction, and reopens a durable store: as after a clean stop, or as after a kill. */
void restart(struct fixture *f);
void crash(struct fixture *f);

/* For the subjects whose reads are to find every row in its table, and none in the journal. */
void settle_if_wanted(struct fixture *f);

/* Reopens the empty store with the setting by which its backend runs out of room. */
void make_small(struct fixture *f);

#define WRITE(stage, operation, ...) f->backend->type->stage->operation(f->backend, __VA_ARGS__)

/* What a read finds, as a `struct result`. */
#define READ(result, stage, operation, ...)                       \
    ({                                                            \
        struct result found_ = {0};                               \
        settle_if_wanted(f);                                      \
        WRITE(stage, operation, __VA_ARGS__, &f->arena, &found_); \
        found_;                                                   \
    })

/* Ids that rise with `number`. Neighbours differ only in their second half. */
struct message_id id_of(unsigned number);
unsigned number_of(struct message_id id);

#define IDS(...) ids_of(f, (const unsigned[]){__VA_ARGS__, 0})
struct message_ids ids_of(struct fixture *f, const unsigned *numbers);

/* One range of keys, for a read. */
#define RANGE(first, last, limit) ((struct key_ranges){&(struct key_range){first, last, limit}, 1})

#define START ((struct position){0})
#define AFTER(time, number) ((struct position){.due = (time), .id = id_of(number)})

/* Asserts which items were found, by the numbers of their ids: "1 3 2". */
#define ASSERT_LISTED(found, expected) ASSERT_NUMBERS(found, expected, false)
#define ASSERT_FOUND(found, expected) ASSERT_NUMBERS(found, expected, true) /* in any order */

#define ASSERT_NUMBERS(found, expected, sort)                                                    \
    do {                                                                                         \
        __auto_type list_ = (found);                                                             \
        const char *numbers_ = numbers_in(f, list_.count ? &list_.items->id : NULL, list_.count, \
                                          sizeof(*list_.items), sort);                           \
        cr_assert_str_eq(numbers_, expected, "found [%s], not [%s]", numbers_, expected);        \
    } while (0)
const char *numbers_in(struct fixture *f, const struct message_id *first, size_t count,
                       size_t stride, bool sort);

/* A message in the lane of priority 2, with a small envelope. */
void admit(struct fixture *f, unsigned number, int64_t due, int64_t expires_at);
