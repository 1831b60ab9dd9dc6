#include "server/metrics.h"

#include "server/readiness.h"

#include <sys/statvfs.h>

enum family {
    PROFILE,
    DURABLE,
    UP,
    OPERATION,
    ERRORS,
    STEPS,
    DISK_FREE,
    DISK_RESERVE,
    DEPTH,
    CAPACITY,
    AGE,
    QUEUE_DEPTH,
    QUEUE_AGE,
    UNROUTABLE,
    CLAIMS,
    ADMITTED,
    REFUSED,
    REFUSED_PARTIES,
    SELECTED,
    ENDED,
    RECOVERED,
    RECOVERY_REPEATS,
    QUARANTINED,
    RECEIPT_RECORDS,
    RECEIPTS_TIMED_OUT,
    RECEIPT_RECORDS_DROPPED,
    INBOUND_DEPTH,
    INBOUND_WAIT,
};

/* clang-format off */
static const struct metric_family families[] = {
    [PROFILE] = {"sendium_sms_storage_info", METRIC_GAUGE,
        "The backend of each stage.", {"stage", "backend"}},
    [DURABLE] = {"sendium_sms_storage_durable", METRIC_GAUGE,
        "1 if accepted messages survive a restart.", {0}},
    [UP] = {"sendium_sms_storage_up", METRIC_GAUGE,
        "1 while storage serves calls.", {0}},
    [OPERATION] = {"sendium_sms_storage_operation_seconds", METRIC_HISTOGRAM,
        "Time in a backend. Writes that it queues count in the commit.",
        {"stage", "backend", "operation"}},
    [ERRORS] = {"sendium_sms_storage_errors_total", METRIC_COUNTER,
        "Transactions that failed, by the operation that showed it.",
        {"stage", "backend", "operation"}},
    [STEPS] = {"sendium_sms_storage_steps_total", METRIC_COUNTER,
        "Group commits, with or without writes.", {0}},
    [DISK_FREE] = {"sendium_sms_storage_disk_free_bytes", METRIC_GAUGE,
        "Free space on the disk of the database file.", {0}},
    [DISK_RESERVE] = {"sendium_sms_storage_disk_reserve_bytes", METRIC_GAUGE,
        "The free space at which admission stops.", {0}},
    [DEPTH] = {"sendium_sms_stage_depth", METRIC_GAUGE,
        "Messages in pending or the router queue, or destinations in routed work.", {"stage"}},
    [CAPACITY] = {"sendium_sms_stage_capacity", METRIC_GAUGE,
        "The most that a stage takes, where it has a bound of its own.", {"stage"}},
    [AGE] = {"sendium_sms_oldest_age_seconds", METRIC_GAUGE,
        "Time since the oldest message in a stage was accepted.", {"stage"}},
    [QUEUE_DEPTH] = {"sendium_sms_destination_depth", METRIC_GAUGE,
        "Routed work that waits for a provider.", {"provider"}},
    [QUEUE_AGE] = {"sendium_sms_destination_oldest_age_seconds", METRIC_GAUGE,
        "Time since the oldest message for a provider was accepted.", {"provider"}},
    [UNROUTABLE] = {"sendium_sms_unroutable", METRIC_GAUGE,
        "Messages that wait for a route.", {0}},
    [CLAIMS] = {"sendium_sms_claims", METRIC_GAUGE,
        "Messages and outbox items that other services hold.", {0}},
    [ADMITTED] = {"sendium_sms_admitted_total", METRIC_COUNTER,
        "Messages and parts admitted.", {0}},
    [REFUSED] = {"sendium_sms_refused_total", METRIC_COUNTER,
        "Messages and parts that a working store refused.", {0}},
    [REFUSED_PARTIES] = {"sendium_sms_refused_parties", METRIC_GAUGE,
        "Logins and providers that are refused because they hold the most.", {0}},
    [SELECTED] = {"sendium_sms_selected_total", METRIC_COUNTER,
        "Messages selected into the router queue.", {0}},
    [ENDED] = {"sendium_sms_ended_total", METRIC_COUNTER,
        "Destinations, and messages without any, that became terminal.", {"ending"}},
    [RECOVERED] = {"sendium_sms_recovered_total", METRIC_COUNTER,
        "Records restored when the process started.", {"stage"}},
    [RECOVERY_REPEATS] = {"sendium_sms_recovery_repeated_total", METRIC_COUNTER,
        "Messages that were left to select or to route when the process started.", {"step"}},
    [QUARANTINED] = {"sendium_sms_quarantined_total", METRIC_COUNTER,
        "Damaged records that were set aside.", {0}},
    [RECEIPT_RECORDS] = {"sendium_dlr_records", METRIC_GAUGE,
        "What the receipt store holds.", {"kind"}},
    [RECEIPTS_TIMED_OUT] = {"sendium_dlr_timed_out_total", METRIC_COUNTER,
        "Messages that ended unknown because no receipt came.", {0}},
    [RECEIPT_RECORDS_DROPPED] = {"sendium_dlr_dropped_total", METRIC_COUNTER,
        "Receipts that never matched, outbox items past retention, and evicted statuses.", {"kind"}},
    [INBOUND_DEPTH] = {"sendium_inbound_depth", METRIC_GAUGE,
        "Inbound messages that wait for the application.", {"provider"}},
    [INBOUND_WAIT] = {"sendium_inbound_wait_seconds", METRIC_GAUGE,
        "How far the delivery of inbound messages is behind.", {"provider"}},
};
/* clang-format on */

struct labelled {
    const char *label;
    uint64_t value;
};

static void write_labelled(struct buffer *out, enum family family, const struct labelled *samples,
                           size_t count)
{
    metric_describe(out, &families[family]);
    for (size_t i = 0; i < count; i++)
        metric_sample(out, &families[family], LABELS(samples[i].label), samples[i].value);
}

static const char *backend_of(const struct store *store, enum stage stage)
{
    return backend_kind_name(profile_backend(&store->settings.profile, stage));
}

static void write_storage(const struct store *store, struct buffer *out)
{
    metric_describe(out, &families[PROFILE]);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        metric_sample(out, &families[PROFILE], LABELS(stage_name(stage), backend_of(store, stage)),
                      1);
    metric_write(out, &families[DURABLE], profile_is_durable(&store->settings.profile));
    metric_write(out, &families[UP], readiness_outage(store) == NULL);
    metric_write(out, &families[STEPS], store->steps);

    for (enum family family = OPERATION; family <= ERRORS; family++) {
        metric_describe(out, &families[family]);
        for (enum storage_operation operation = 0; operation < STORAGE_OPERATION_COUNT;
             operation++) {
            const struct storage_meter *meter = &store->report.meters[operation];
            enum stage stage = storage_operation_stage(operation);
            const char *const *labels = LABELS(stage_name(stage), backend_of(store, stage),
                                               storage_operation_name(operation));
            if (family == ERRORS)
                metric_sample(out, &families[family], labels, meter->errors);
            else if (meter->duration.count > 0)
                metric_sample_histogram(out, &families[family], labels, &meter->duration);
        }
    }
}

static void write_disk(const struct store *store, struct buffer *out)
{
    struct statvfs disk;
    if (store->settings.profile.pending != BACKEND_FILE ||
        fstatvfs(store->directory_lock, &disk) != 0)
        return;
    metric_write(out, &families[DISK_FREE], disk.f_bavail * disk.f_frsize);
    metric_write(out, &families[DISK_RESERVE], (uint64_t)store->settings.storage.reserve);
}

static int64_t age(int64_t oldest_at)
{
    return oldest_at == 0 ? 0 : MAX(clock_now() - oldest_at, 0);
}

static void write_stages(const struct store *store, struct buffer *out)
{
    const struct rpc_describe_response *description = &store->report.description;
    metric_describe(out, &families[DEPTH]);
    EACH(stage, description->stages)
        metric_sample(out, &families[DEPTH], LABELS((const char *)stage->name.data), stage->depth);
    metric_describe(out, &families[AGE]);
    EACH(stage, description->stages)
        metric_sample_seconds(out, &families[AGE], LABELS((const char *)stage->name.data),
                              age(stage->oldest_at));

    const struct settings *settings = &store->settings;
    const struct labelled capacities[] = {
        {stage_name(STAGE_PENDING), (uint64_t)settings->sms.pending_capacity},
        {stage_name(STAGE_ROUTER_QUEUE), (uint64_t)settings->sms.router_queue_capacity},
        {stage_name(STAGE_RECEIPTS), (uint64_t)settings->dlr.capacity},
        {stage_name(STAGE_ROUTED_WORK), (uint64_t)settings->sms.routed_work_capacity},
    };
    bool routed_work_is_bounded = settings->profile.routed_work == BACKEND_MEMORY;
    write_labelled(out, CAPACITY, capacities, COUNT_OF(capacities) - !routed_work_is_bounded);
    metric_write(out, &families[UNROUTABLE], description->unroutable);
    metric_write(out, &families[REFUSED_PARTIES], description->refused_parties);
    metric_write(out, &families[CLAIMS], store->report.claims);
}

static void write_destinations(const struct rpc_describe_response *description, struct buffer *out)
{
    for (enum family family = QUEUE_DEPTH; family <= QUEUE_AGE; family++) {
        metric_describe(out, &families[family]);
        EACH(provider, description->providers) {
            uint64_t depth = 0;
            int64_t oldest = 0;
            EACH(queue, description->queues) {
                if (bytes_equal(queue->destination, provider->name)) {
                    depth += queue->depth;
                    oldest = MAX(oldest, age(queue->oldest_at));
                }
            }
            const char *const *labels = LABELS((const char *)provider->name.data);
            if (family == QUEUE_DEPTH)
                metric_sample(out, &families[family], labels, depth);
            else
                metric_sample_seconds(out, &families[family], labels, oldest);
        }
    }
}

static void write_inbound(const struct rpc_describe_response *description, struct buffer *out)
{
    metric_describe(out, &families[INBOUND_DEPTH]);
    EACH(backlog, description->inbound)
        metric_sample(out, &families[INBOUND_DEPTH], LABELS((const char *)backlog->name.data),
                      backlog->depth);
    metric_describe(out, &families[INBOUND_WAIT]);
    EACH(backlog, description->inbound)
        metric_sample_seconds(out, &families[INBOUND_WAIT],
                              LABELS((const char *)backlog->name.data), backlog->waited);
}

static void write_receipt_records(const struct rpc_describe_response *description,
                                  struct buffer *out)
{
    const struct labelled records[] = {
        {"awaited", description->awaited_receipts},
        {"finished", description->finished_statuses},
        {"unmatched", description->unmatched_receipts},
        {"outbox", description->outbox},
        {"exhausted", description->exhausted},
    };
    write_labelled(out, RECEIPT_RECORDS, records, COUNT_OF(records));
}

static void write_progress(const struct coordinator_report *report, struct buffer *out)
{
    const struct coordinator_counters *counters = &report->counters;
    metric_write(out, &families[ADMITTED], counters->admitted);
    metric_write(out, &families[REFUSED], counters->refused);
    metric_write(out, &families[SELECTED], counters->selected);
    metric_write(out, &families[QUARANTINED], counters->quarantined);
    const struct labelled endings[] = {
        {"submitted", counters->endings[RPC_ENDING_SUBMITTED]},
        {"rejected", counters->endings[RPC_ENDING_REJECTED]},
        {"expired", counters->endings[RPC_ENDING_EXPIRED]},
        {"failed", counters->endings[RPC_ENDING_FAILED]},
        {"cancelled", counters->endings[RPC_ENDING_CANCELLED]},
        {"unanswered", counters->endings[RPC_ENDING_UNANSWERED]},
    };
    write_labelled(out, ENDED, endings, COUNT_OF(endings));

    metric_describe(out, &families[RECOVERED]);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        metric_sample(out, &families[RECOVERED], LABELS(stage_name(stage)),
                      report->recovery.restored[stage]);
    const struct labelled repeats[] = {
        {"select", report->recovery.to_select},
        {"route", report->recovery.to_route},
    };
    write_labelled(out, RECOVERY_REPEATS, repeats, COUNT_OF(repeats));
}

static void write_receipt_losses(const struct coordinator_report *report, struct buffer *out)
{
    metric_write(out, &families[RECEIPTS_TIMED_OUT], report->counters.receipts_timed_out);
    const struct labelled dropped[] = {
        {"unmatched", report->counters.receipts_dropped},
        {"outbox", report->counters.outbox_dropped},
        {"finished", report->counters.statuses_evicted},
    };
    write_labelled(out, RECEIPT_RECORDS_DROPPED, dropped, COUNT_OF(dropped));
}

void store_metrics(void *state, struct buffer *out)
{
    const struct store *store = state;
    write_storage(store, out);
    write_disk(store, out);
    write_progress(&store->report, out);
    write_receipt_losses(&store->report, out);

    /* What storage holds is unknown during an outage, and a zero would say that it had drained. */
    if (store->report.outage.kind != ERROR_NONE)
        return;
    write_stages(store, out);
    write_destinations(&store->report.description, out);
    write_inbound(&store->report.description, out);
    write_receipt_records(&store->report.description, out);
}
