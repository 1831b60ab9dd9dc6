/*
 * The real coordinator on a clock that the test moves, with the other services played by the test.
 *
 * Its "file" and "postgresql" backends are memory backends that outlive a restart and whose commits
 * can be made to fail, before or after they take effect.
 */
#pragma once

#include "base/clock.h"
#include "coordinator/coordinator.h"
#include "message/envelope.h"

#include <criterion/criterion.h>

enum commit_fault {
    COMMIT_WORKS,
    COMMIT_FAILS,
    COMMIT_LOSES_ITS_ANSWER,
};

struct bench {
    struct config *config;
    struct settings settings;
    struct coordinator *coordinator;
    struct message_id_generator ids;
    struct arena arena;
    int64_t now;
    int64_t clock_error; /* how far the wall clock is ahead of `now` */
    bool stopping;
    uint64_t router; /* sessions, once attached */
    uint64_t outbox;
};

extern struct bench bench;

/* The profile as letters, such as "fmf" and then the receipts': "fmfp". */
void bench_start(const char *profile);
void bench_restart(void);
void bench_finish(void);
void bench_fail_next_commit(enum backend_kind backend, enum commit_fault fault);

extern const char *const durable_profiles[8];

/* Runs a block on a new bench for each of them. */
#define FOR_EACH_PROFILE(profile)                                             \
    for (const char *const *profile##_ = durable_profiles, *(profile) = NULL; \
         profile##_ < durable_profiles + COUNT_OF(durable_profiles) &&        \
         (bench_start((profile) = *profile##_), true);                        \
         bench_finish(), profile##_++)

/* Moves the clock and steps until nothing more is due. */
void bench_wait(int64_t duration);
void bench_disconnect(uint32_t peer);

/* Calls that arrive together, in one step, and must all succeed in it. */
struct bench_request {
    enum rpc_method method;
    const void *request;
};
void bench_call_together(const struct bench_request *requests, size_t count);

/* The call, once answered. Its peer is 1. */
struct call *bench_try(enum rpc_method method, const void *request);

/* The response of a call that must succeed. */
void *bench_call(enum rpc_method method, const void *request);

struct coordinator_report bench_report(void);
uint64_t depth(enum stage stage);

/* A new HTTP message that asks to hear of its end. */
struct envelope message(void);
struct rpc_admitted admit(struct envelope envelope);
struct message_id admit_one(void);

struct rpc_select_response select_all(void);
struct rpc_select_response select_with(struct rpc_select_request select);

/* Routes a selected message to a list such as "a" or "a,b", of which the last reports, or NULL. */
struct rpc_recorded record(struct message_id id, const char *destinations);
size_t route_all(const char *destinations);

uint64_t lease(const char *provider, struct rpc_work_key *held, size_t count);
struct rpc_claim_work_response claim(uint64_t session, uint32_t limit);

/* Reports one part for each correlation in the list, which ends with 0. */
void submitted(struct message_id id, const char *provider, const uint64_t *correlations);
void receipt(uint64_t correlation, enum rpc_state state);

/* Claims and settles all that is due for URLs, or for an SMPP login. */
struct rpc_claim_outbox_response events(const char *login);
enum rpc_progress progress(struct message_id id);
enum rpc_result cancel(struct message_id id);

/* The requests that admit, record and submitted make, for calls that are to fail. */
struct rpc_admit_request admit_request(struct envelope envelope);
struct rpc_record_destinations_request record_request(struct message_id id,
                                                      const char *destinations);
struct rpc_complete_request complete_request(struct message_id id, const char *provider,
                                             const uint64_t *correlations);

#define PARTS(...) ((const uint64_t[]){__VA_ARGS__, 0})
#define NO_RECEIPT ((const uint64_t[]){0})
#define assert_same_id(a, b) cr_assert(message_id_equal(a, b))
