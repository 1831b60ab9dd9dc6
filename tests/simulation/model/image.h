/* All that one backend holds, read through its own interfaces in its present transaction. */
#pragma once

#include "common/storage.h"

#define CALLBACK_URL "http://callbacks.invalid"
#define SMPP_LOGIN "esme"

/* The stages that another backend holds are empty. */
struct image {
    struct arena arena;
    struct pending_messages pending;
    struct pending_notes notes;
    struct selections selections;
    struct works works;
    struct status_records statuses;
    struct correlations correlations;
    struct unmatched_receipts unmatched;
    struct outbox_records outbox;
    uint64_t digest; /* of all these and the ledger, in any order */
};

/* Replaces the image, which outlives the transaction. It is worthless if the backend fails. */
void image_read(struct image *image, struct backend *backend, const struct backend_type *type,
                enum backend_kind kind);
