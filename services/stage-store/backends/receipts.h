/*
 * The receipt store: message statuses, the correlation of providers' ids with them, receipts that
 * matched nothing yet, and the outbox. backend.h has the conventions. Each `content` is opaque.
 */
#pragma once

#include "backends/backend.h"

struct status_record {
    struct message_id id;
    bool finished;
    int64_t due; /* when it finished, or else when to stop waiting */
    struct bytes content;
};

struct status_records {
    struct status_record *items;
    size_t count;
};

/* Keys are hashes, so they arrive in random order, and several messages may share one. */
struct correlation {
    uint64_t key;
    struct message_id id;
};

struct correlations {
    struct correlation *items;
    size_t count;
};

/*
 * The keys from `first` to `last`, which agree in their highest bit. A read of ranges finds the
 * first `limit` rows of each by key, and perhaps a few times as many, in any order. Its cost does
 * not depend on how many more there are. The ranges of one read do not overlap.
 */
struct key_range {
    uint64_t first;
    uint64_t last;
    size_t limit;
};

struct key_ranges {
    struct key_range *items;
    size_t count;
};

struct unmatched_receipt {
    struct message_id id; /* its own, made on arrival */
    uint64_t key;
    struct bytes content;
};

struct unmatched_receipts {
    struct unmatched_receipt *items;
    size_t count;
};

struct outbox_record {
    struct message_id id;  /* its own */
    struct bytes endpoint; /* names its lane */
    int64_t due;           /* microseconds */
    uint32_t attempts;
    struct bytes content;
};

struct outbox_records {
    struct outbox_record *items;
    size_t count;
};

struct receipts_interface {
    void (*add_status)(struct backend *backend, const struct status_record *status);
    void (*update_status)(struct backend *backend, const struct status_record *status);
    void (*remove_status)(struct backend *backend, struct message_id id);
    void (*read_statuses)(struct backend *backend, struct message_ids ids, struct arena *arena,
                          struct status_records *found);

    /* The next finished, or unfinished, statuses by `due`, up to `until` inclusive. */
    void (*list_statuses)(struct backend *backend, bool finished, struct position after,
                          int64_t until, size_t limit, struct arena *arena,
                          struct status_records *found);

    void (*correlate)(struct backend *backend, const struct correlation *correlation);
    void (*uncorrelate)(struct backend *backend, const struct correlation *correlation);

    /* Within one key, the first are those with the lowest ids. */
    void (*resolve_ranges)(struct backend *backend, struct key_ranges ranges, struct arena *arena,
                           struct correlations *found);

    /* All that have these keys, however many. */
    void (*resolve)(struct backend *backend, const uint64_t *keys, size_t count,
                    struct arena *arena, struct correlations *found);

    void (*hold_unmatched)(struct backend *backend, const struct unmatched_receipt *receipt);
    void (*remove_unmatched)(struct backend *backend, struct message_id id);
    void (*find_unmatched)(struct backend *backend, struct key_ranges ranges, struct arena *arena,
                           struct unmatched_receipts *found);

    /* The next unmatched receipts by id. */
    void (*list_unmatched)(struct backend *backend, struct message_id after, size_t limit,
                           struct arena *arena, struct unmatched_receipts *found);

    void (*post)(struct backend *backend, const struct outbox_record *item);

    /* Replaces the item with this id. */
    void (*repost)(struct backend *backend, const struct outbox_record *item);
    void (*settle)(struct backend *backend, struct message_id id);
    void (*read_outbox)(struct backend *backend, struct message_ids ids, struct arena *arena,
                        struct outbox_records *found);

    /* The next items of one endpoint, due or not. */
    void (*list_outbox)(struct backend *backend, struct bytes endpoint, struct position after,
                        size_t limit, struct arena *arena, struct outbox_records *found);
};
